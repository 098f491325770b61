"""Adds what pyproject.toml cannot say: shared requirement files, and the configs inside the wheel."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent


def requirements(name: str) -> list[str]:
    lines = (ROOT / "requirements" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


class BuildWithConfigs(build_py):
    """Copies configs/ to where OpenMMLab packages keep theirs."""

    def run(self) -> None:
        super().run()
        target = Path(self.build_lib) / "weld_mm" / ".mim" / "configs"
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(ROOT / "configs", target, ignore=shutil.ignore_patterns("__pycache__"))


setup(
    install_requires=requirements("inspect") + requirements("train"),
    extras_require={"dev": requirements("dev")},
    cmdclass={"build_py": BuildWithConfigs},
)
