"""Models for the command line: by name, or from a user's Python file."""

import re
import runpy
import sys
import traceback
from pathlib import Path

from freqlearn.models import TEXTBOOK, Model, ModelError, get_model, get_models
from freqlearn.models.catalogue import model_named
from freqlearn.models.inspection import imported


def find_models(names: list[str]) -> list[Model]:
    """Each name is a textbook model, ``FILE.py`` for all in that file, or ``FILE.py:NAME``."""
    models: list[Model] = []
    for name in names:
        if in_file := re.fullmatch(r"(.+\.py)(?::(.+))?", name, re.IGNORECASE):
            own = _models_in(Path(in_file[1]))
            models += [model_named(in_file[2], own)] if in_file[2] else dict.fromkeys(own.values())
        else:
            models.append(get_model(name.lower()))
    return get_models(models)


def _models_in(file: Path) -> dict[str, Model]:
    """Run the file, and return its models by their names and by their variables' names."""
    if not file.is_file():
        raise ModelError(f"{file}: there is no such file.")
    sys.path.insert(0, str(file.resolve().parent))  # as for a script, so that it finds its helpers
    try:
        variables = {name: imported(each) for name, each in runpy.run_path(str(file)).items()}
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == str(file)]
        place = f"{file}, line {lines[-1]}" if lines else file
        raise ModelError(f"{place}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.append(sys.path.pop(0))  # its rules may import later, but must hide no library
    models = {
        # A changed copy of Delta must not pass for Delta.
        variable: model.replace(name=variable) if model.name in TEXTBOOK else model
        for variable, model in variables.items()
        if isinstance(model, Model) and model not in TEXTBOOK.values()
    }
    if not models:
        raise ModelError(f"{file} defines no model. Write one as mine = freqlearn.Model(...).")
    return models | {model.name: model for model in models.values()}
