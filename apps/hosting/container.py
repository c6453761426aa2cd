"""Writes a folder that Docker can build. It carries this package's source, so it needs no other repository."""

import json
import shutil
from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement

PORT = 7860
# Where Inference Endpoints put the files of the model's repository.
ENDPOINT_MODEL_FOLDER = "/repository"

_PACKAGE = Path(__file__).parents[2]
_DISTRIBUTION = "mrc-ere"
# Named one by one: in a clone the package's folder also holds the user's own files.
_SERVED_PACKAGES = ("apps", "data_scripts", "default_model", "documents", "graph", "int8", "storage", "training")
_DOCKERFILE = """\
FROM python:3.11-slim
# Spaces run as user 1000, and the int8 encoder is kept in the user's home.
RUN useradd --create-home --uid 1000 server
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY --chown=server . .
USER server
EXPOSE {port}
CMD {command}
"""


def write_container(folder: Path, model: str) -> None:
    """Fill `folder`. `model` is where the running container finds the checkpoint."""
    source = folder / "mrc_ere"
    source.mkdir(parents=True)
    for file in _PACKAGE / "__init__.py", _PACKAGE / "__main__.py", *_PACKAGE.glob("*_mrc_ere.py"):
        shutil.copy(file, source)
    for name in _SERVED_PACKAGES:
        shutil.copytree(
            _PACKAGE / name, source / name, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.safetensors")
        )
    command = ["python", "-m", "mrc_ere", "serve", "--model", model, "--host", "0.0.0.0", "--port", str(PORT)]
    (folder / "Dockerfile").write_text(_DOCKERFILE.format(port=PORT, command=json.dumps(command)), encoding="utf-8")
    (folder / "requirements.txt").write_text("\n".join(sorted(_requirements("web"))) + "\n", encoding="utf-8")


def _requirements(extra: str) -> set[str]:
    """What the package needs with this extra, which may take in other extras."""
    needed: set[str] = set()
    for requirement in map(Requirement, requires(_DISTRIBUTION) or []):
        if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
            continue
        if requirement.name == _DISTRIBUTION:
            needed.update(*map(_requirements, requirement.extras))
        else:
            requirement.marker = None
            needed.add(str(requirement))
    return needed
