"""HiGHS, with a limit on its time: on a degenerate program it can otherwise run for ever."""

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import highspy
    from scipy.optimize import OptimizeResult

TIME_LIMIT = 300.0  # seconds, for one solve


def minimise(costs: ArrayLike, **constraints: Any) -> "OptimizeResult":
    """SciPy's `linprog`."""
    from scipy.optimize import linprog

    result = linprog(costs, **constraints, options={"time_limit": TIME_LIMIT})
    if result.status == 1:
        raise _timed_out()
    return result


def run(highs: "highspy.Highs") -> "highspy.HighsModelStatus":
    """Solve a model again. HiGHS holds its limit against the time of all the model's solves."""
    highs.setOptionValue("time_limit", highs.getRunTime() + TIME_LIMIT)
    highs.run()
    if (status := highs.getModelStatus()).name == "kTimeLimit":
        raise _timed_out()
    return status


def _timed_out() -> TimeoutError:
    return TimeoutError(
        f"a linear program was not solved within its time limit of {TIME_LIMIT:g} s; to wait "
        "longer, raise counterplay.core.linear_programs.TIME_LIMIT"
    )
