"""The families of signals. To add one, write its `Family` and name it in `registry.py`."""
