"""Learn a policy from logged episodes, with defaults that work at realistic sample sizes."""

from numerics.fitting.learning import fit
from numerics.fitting.policy import FunctionPolicy, Policy, TablePolicy
from numerics.fitting.storage import load_policy, save_policy
from numerics.log import Log
from numerics.maximisers import Box, Listed

__all__ = [
    "Box",
    "FunctionPolicy",
    "Listed",
    "Log",
    "Policy",
    "TablePolicy",
    "fit",
    "load_policy",
    "save_policy",
]
