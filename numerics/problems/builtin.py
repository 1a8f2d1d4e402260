"""The problems that have a name and take any horizon. All are linear MDPs with rewards in [0, 1]."""

from collections.abc import Callable

import numpy as np

from numerics import instances
from numerics.mdp import MDP, linear_mdp


def crossroads(horizon: int) -> MDP:
    """d = 10, with a variance of V* far above 1 in one state of three, so that the weights pay.

    State 0 is a crossroads, which at each step leads with probability 1/8 each to state 1, which pays 0.7 a
    step for ever, and to state 2, which pays nothing. Each of eight actions adds its own amount, from 0
    to 0.14, in every state alike. So the best action can be learnt from the calm states, and an unweighted
    regression drowns their evidence in the noise of the crossroads.
    """
    extra = np.array([3, 0, 6, 1, 7, 4, 2, 5]) / 50
    state, action = np.indices((3, len(extra)))
    # The action that adds nothing has no coordinate, which keeps the features independent.
    features = np.dstack([0.8 * np.eye(3)[state], 0.6 * np.eye(len(extra))[action][..., extra > 0]])
    moves = np.array([[3 / 4, 1 / 8, 1 / 8], [0, 1, 0], [0, 0, 1]])
    nu = np.hstack([moves.T / 0.8, np.zeros((3, len(extra) - 1))])
    theta = np.concatenate([np.array([0, 0.7, 0]) / 0.8, extra[extra > 0] / 0.6])
    return linear_mdp(horizon, features, nu, theta, [1 / 2, 1 / 4, 1 / 4])


BUILT_IN: dict[str, Callable[[int], MDP]] = {
    "crossroads": crossroads,
    "fork": lambda horizon: instances.fork(horizon=horizon),
    "gamble": instances.gamble,
    "tilt": instances.tilt,
    "random-linear": lambda horizon: instances.random_linear(0, 10, 4, 6, horizon, exact=False),
    "random-tabular": lambda horizon: instances.random_tabular(0, 6, 3, horizon, exact=False),
}
