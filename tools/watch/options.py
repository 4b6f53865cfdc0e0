"""The option that the monitor and the dashboard share. Light to import."""

import click

MIN_P_STAR = 0.99

min_p_star_option = click.option(
    "--min-p-star",
    type=click.FloatRange(0, 1),
    default=MIN_P_STAR,
    help="A stream is in trouble while P*'s whole interval lies below this.",
)
