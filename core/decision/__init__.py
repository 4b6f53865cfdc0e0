"""The decision: symbol values in, calibrated llr values out, by a potential that it learns as it goes."""
