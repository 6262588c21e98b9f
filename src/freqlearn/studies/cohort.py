"""The switch between the real participants and a simulated cohort."""

import os

lazy from IPython import get_ipython
lazy from IPython.display import display

SIMULATED_VARIABLE = "FREQLEARN_SIMULATED"
SIMULATED_BANNER = (
    "**Simulated data.** The participants on this page are a seeded simulated cohort, not the "
    "papers' real ones. Nothing here is a result, and no verdict is given."
)


def is_simulated() -> bool:
    """Whether the loaders give the simulated stand-ins in place of the real participants.

    Examples
    --------
    >>> is_simulated() in (True, False)
    True
    """
    return os.environ.get(SIMULATED_VARIABLE, "") not in ("", "0")


def use_simulated(simulated: bool = True) -> None:
    """Switch every loader to a seeded simulated cohort, and show a banner that says so.

    Put this line at the top of a chapter to run it without the data.
    Setting ``FREQLEARN_SIMULATED=1`` has the same effect on the loaders.

    Parameters
    ----------
    simulated
        False switches back to the real participants.

    Examples
    --------
    >>> use_simulated()  # doctest: +ELLIPSIS
    **Simulated data.** The participants on this page are a seeded simulated cohort...
    >>> use_simulated(False)
    """
    os.environ[SIMULATED_VARIABLE] = str(int(simulated))
    if simulated and get_ipython():
        banner = {"text/markdown": f"> {SIMULATED_BANNER}", "text/plain": SIMULATED_BANNER}
        display(banner, raw=True)
    elif simulated:
        print(SIMULATED_BANNER)
