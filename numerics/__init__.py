"""Numbers: MDPs, planning, sampling, the algorithms and data files."""
