"""`python -m aggregation_hub` is the command `aggregation-hub`."""

from aggregation_hub.cli import main

main(prog_name="aggregation-hub")
