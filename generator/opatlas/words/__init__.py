"""The sentences that the commands and the pages share. Facts in, text out."""
