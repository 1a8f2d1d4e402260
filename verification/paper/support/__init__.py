"""Instances, simulations and certificates that several results share."""
