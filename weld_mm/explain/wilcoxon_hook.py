"""A hook that tests whether a run is better than an earlier one."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

from weld_mm.errors import UserError
from weld_mm.scoring.predictions import LABELS, read_scores
from weld_mm.scoring.scores import Scores
from weld_mm.scoring.tile_scores import TILE_PREDICTIONS, TileScores
from weld_mm.scoring.wilcoxon import signed_rank

_TEST_FOLDER = "test"


def _saved_scores(run: Path) -> Scores | TileScores | None:
    for folder in (run, run / _TEST_FOLDER):
        if (folder / TILE_PREDICTIONS).exists():
            return TileScores.read(folder)
        if (folder / LABELS).exists():
            return read_scores(folder)
    return None


def _headline(scores: Scores | TileScores) -> float:
    return scores.figures()["macro_f1" if isinstance(scores, TileScores) else "mAP50"]


@HOOKS.register_module()
class WilcoxonHook(Hook):
    """After each validation and test, logs a one-sided signed-rank test as `wilcoxon/p`, `wilcoxon/effect` and more.

    Args:
        baseline: By film: an earlier run's folder, once it has been tested. By fold: a model's folder in a study.
        pair_by: "film" pairs each film's mAP50 or accuracy, on the images that both runs scored. "fold" pairs the test
            scores of this run and of the finished ones beside it with those in the baseline's folders of their names.
    """

    def __init__(self, baseline: str, pair_by: Literal["film", "fold"] = "film") -> None:
        if pair_by not in ("film", "fold"):
            raise UserError(f"WilcoxonHook's pair_by is 'film' or 'fold', not {pair_by!r}.")
        self.baseline, self.pair_by = Path(baseline), pair_by
        folders = [self.baseline] if pair_by == "film" else sorted(self.baseline.glob("*/"))
        self.earlier = {folder.name: scores for folder in folders if (scores := _saved_scores(folder))}
        if not self.earlier:
            raise UserError(f"WilcoxonHook's baseline {baseline} holds no saved test. Run `weld-mm test` on it first.")

    @master_only
    def after_val_epoch(self, runner: Any, metrics: dict[str, float] | None = None) -> None:
        if self.pair_by == "film":
            self._log(runner, self._film_pairs(runner.val_evaluator.metrics[0].scores), runner.epoch)

    @master_only
    def after_test_epoch(self, runner: Any, metrics: dict[str, float] | None = None) -> None:
        scores = runner.test_evaluator.metrics[0].scores
        pairs = self._film_pairs(scores) if self.pair_by == "film" else self._fold_pairs(scores, Path(runner.work_dir))
        self._log(runner, pairs, 0)

    def _film_pairs(self, scores: Scores | TileScores) -> list[tuple[float, float]]:
        (earlier,) = self.earlier.values()
        if type(earlier) is not type(scores):
            raise UserError(f"WilcoxonHook's baseline {self.baseline} is another kind of model.")
        own_names, their_names = scores.image_names, earlier.image_names
        shared = set(own_names) & set(their_names)
        # The saved run knows which images are related, so its films serve for both.
        films = {name: film for name, film in zip(their_names, earlier.films, strict=True) if name in shared}
        own, theirs = (
            scores.score_by_film(list(map(films.get, own_names))),
            earlier.score_by_film(list(map(films.get, their_names))),
        )
        return [(own[film], theirs[film]) for film in own if film in theirs]

    def _fold_pairs(self, scores: Scores | TileScores, test_folder: Path) -> list[tuple[float, float]]:
        run = test_folder.resolve().parent
        own = {name: scores if name == run.name else _saved_scores(run.with_name(name)) for name in self.earlier}
        return [(_headline(each), _headline(self.earlier[name])) for name, each in own.items() if each]

    def _log(self, runner: Any, pairs: list[tuple[float, float]], step: int) -> None:
        if not pairs:
            runner.logger.info(f"Wilcoxon: {self.baseline} scored no {self.pair_by} of these, so nothing is compared.")
            return
        test = signed_rank([own for own, _ in pairs], [theirs for _, theirs in pairs])
        runner.visualizer.add_scalars({f"wilcoxon/{name}": value for name, value in asdict(test).items()}, step)
        runner.logger.info(
            f"Wilcoxon against {self.baseline}, by {self.pair_by}: {test.wins} better, {test.ties} equal, "
            f"{test.losses} worse; one-sided p {test.p:.4g}, effect size {test.effect:+.2f}"
        )
