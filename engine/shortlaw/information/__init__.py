"""Information theory on finite alphabets, in bits.

Numbers such as "Theorem 3.2" refer to Csiszár and Shields (2004), unless Barron (1985) is named. A
distribution may be given as weights or counts: it is scaled to sum to 1.
"""

from shortlaw.information.alternating import (
    alternating_minimisation,
    em,
    log_optimal_portfolio,
    mixture_weights,
)
from shortlaw.information.capacity import (
    Capacity,
    capacity_from_estimator,
    channel_capacity,
    minimax_redundancy,
)
from shortlaw.information.exponents import sanov_bits, sanov_exponent, stein_bits, stein_exponent
from shortlaw.information.hierarchies import Independence, independences
from shortlaw.information.hypotheses import (
    ChiSquared,
    Decision,
    SequentialDecision,
    chi_squared_test,
    empty_cell_test,
    error_bound,
    hoeffding_test,
    sequential_test,
    variation_test,
)
from shortlaw.information.iteration import Iteration
from shortlaw.information.loglinear import (
    LogLinearFit,
    Outlier,
    fit_loglinear,
    outlying_cells,
    split_divergence,
)
from shortlaw.information.measures import (
    chi_squared_divergence,
    conditional_entropy,
    divergence,
    entropy,
    f_divergence,
    hellinger_distance,
    kraft_sum,
    lump,
    mutual_information,
    shannon_lengths,
    variation_distance,
)
from shortlaw.information.orders import OrderChoice, markov_order
from shortlaw.information.projections import (
    Projection,
    generalised_iterative_scaling,
    i_projection,
    maximum_entropy,
    maximum_likelihood,
)
from shortlaw.information.regrets import (
    kt_regret_bound,
    maximum_likelihood_bits,
    minimax_regret,
    nml_bits,
    redundancy,
    regret,
)
from shortlaw.information.scaling import iterative_scaling
from shortlaw.information.supports import InfeasibleError
from shortlaw.information.types import all_types, number_of_types, type_bits, type_class_bits, type_class_size
from shortlaw.information.universal import all_orders_bits, ctw_bits, kt_bits, markov_mixture_bits

__all__ = [
    "Capacity",
    "ChiSquared",
    "Decision",
    "Independence",
    "InfeasibleError",
    "Iteration",
    "LogLinearFit",
    "OrderChoice",
    "Outlier",
    "Projection",
    "SequentialDecision",
    "all_orders_bits",
    "all_types",
    "alternating_minimisation",
    "capacity_from_estimator",
    "channel_capacity",
    "chi_squared_divergence",
    "chi_squared_test",
    "conditional_entropy",
    "ctw_bits",
    "divergence",
    "em",
    "empty_cell_test",
    "entropy",
    "error_bound",
    "f_divergence",
    "fit_loglinear",
    "generalised_iterative_scaling",
    "hellinger_distance",
    "hoeffding_test",
    "i_projection",
    "independences",
    "iterative_scaling",
    "kraft_sum",
    "kt_bits",
    "kt_regret_bound",
    "log_optimal_portfolio",
    "lump",
    "markov_mixture_bits",
    "markov_order",
    "maximum_entropy",
    "maximum_likelihood",
    "maximum_likelihood_bits",
    "minimax_redundancy",
    "minimax_regret",
    "mixture_weights",
    "mutual_information",
    "nml_bits",
    "number_of_types",
    "outlying_cells",
    "redundancy",
    "regret",
    "sanov_bits",
    "sanov_exponent",
    "sequential_test",
    "shannon_lengths",
    "split_divergence",
    "stein_bits",
    "stein_exponent",
    "type_bits",
    "type_class_bits",
    "type_class_size",
    "variation_distance",
    "variation_test",
]
