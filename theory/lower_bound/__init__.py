"""The lower bound of Appendix E, for a symbolic dimension d.

`family` defines the instances. `covariance`, `values`, `testing` and `constants` derive everything else
from that definition, with the algebra in `blocks`. `printed` holds the paper's own results, which are
the things under test. `bounded` is a variant of the family with rewards in [0, 1].
"""
