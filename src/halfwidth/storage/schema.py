"""What a model file stores: each kind of object, and the keys that it has in the file.

This is the only place that ties the file to the code. A class may move and an attribute may be
renamed, by changing its entry here. A change to a kind or a key is a new format version, and needs
a step in `migrations.py`. docs/model-format.md says what each key means.
"""

import importlib
from dataclasses import dataclass, fields
from typing import Any

from halfwidth.data import kinds


@dataclass(frozen=True)
class Kind:
    """`home` is the class, and `attributes` maps each key in the file to the attribute it fills.

    An estimator also has `settings`, which are its constructor's public arguments. Any other class
    is built by passing its attributes to its constructor.
    """

    home: str
    attributes: dict[str, str]
    settings: tuple[str, ...] | None = None

    def load_class(self) -> Any:
        """Imported only now, so that opening one model does not import all the others."""
        module, _, name = self.home.rpartition(".")
        return getattr(importlib.import_module(f"halfwidth.{module}"), name)


def _part(home: str, keys: str = "", /, **renamed: str) -> Kind:
    """`keys` are named like their attributes, and each of `renamed` is key="attribute"."""
    return Kind(home, {key: key for key in keys.split()} | renamed)


def _estimator(home: str, settings: str = "", /, **fitted: str) -> Kind:
    return Kind(home, fitted, tuple(settings.split()))


def _input(kind: Any) -> Kind:
    """A kind of input is stored by its fields, so that a new one needs no entry here."""
    home = f"{kind.__module__}.{kind.__qualname__}".removeprefix("halfwidth.")
    return Kind(home, {field.name: field.name for field in fields(kind)})


_GP = {"components": "_components", "y_std": "y_std_", "places": "_places"}
_NOISY_GP = _GP | {"x_std": "x_std_"}
_TRUE_INPUTS = _NOISY_GP | {"true_inputs": "true_inputs_", "true_inputs_std": "true_inputs_std_"}
_PASS_FAIL = {
    "classes": "classes_",
    "processes": "_processes",
    "domain": "domain_",
    "runs": "_runs",
}
_KERNEL = "amplitude columns fixed bounds"
_NETWORK = {"networks": "_networks", "training_inputs": "_training_inputs", "n_steps": "n_steps_"}
_LAST_LAYER = _NETWORK | {"root": "_root", "regularizer": "regularizer_"}
_TRAINING = (
    "hidden activation max_steps batch_size learning_rate weight_decay validation_size random_state"
)
_CALIBRATOR = "estimator calibration_size random_state"
_CONFORMITY = "conformity embed n_neighbors distance_offset difficulty symmetric"

KINDS = {
    # The file as a whole, and parts that several models share.
    "file": _part(
        "storage.model_file.Bundle",
        "model domain target level group_columns fingerprints missing_codes knows_dates timing "
        "updates result_codes verdicts units training success covariates advice",
    ),
    "timing": _part("storage.model_file.Timing", "column date_order end delay every"),
    "training": _part("estimators.training.Training", "fingerprints spreads end"),
    "inputs": _part("data.inputs.Inputs", "names kinds blocks source_column"),
    "source-column": _part("data.source_column.SourceColumn", "name kind"),
    "blocks": _part("data.blocks.Blocks", "kinds sources"),
    **{f"input.{kind.name}": _input(kind) for kind in kinds.KINDS},
    "descriptors": _part("data.descriptors.DescriptorTable", "levels names values"),
    "descriptors.scaling": _part("data.descriptors.Standardisation", "kept centre scale weights"),
    "molecule.checksums": _part(
        "data.chemistry.checksums.Checksums", "version molecules few every"
    ),
    "molecule.checksum": _part("data.chemistry.checksums.Checksum", "sums digest"),
    "indicators": _estimator("estimators.indicators.Indicators", "inputs"),
    "calibrated-shape": _part("distributions.shapes.Calibrated", "scores values"),
    "warp": _part(
        "distributions.warps.Warp", "power origin size bottom top low high low_layer high_layer"
    ),
    "logit-warp": _part(
        "distributions.logit_warp.LogitWarp",
        "power origin size bottom top low high low_layer high_layer",
    ),
    "forest": _part("trees.forest.Forest", "roots feature value child_offsets centre scale offset"),
    "message": _part("core.messages.Message", "parts"),
    "message.argument": _part("core.messages.Argument", "name value"),
    "finding": _part(
        "core.findings.Finding", "code message severity numbers cure column method holdout"
    ),
    # The domain.
    "domain": _estimator(
        "domain.domain.Domain",
        slacks="_slacks",
        gaps="_gaps",
        properties="_properties",
        relations="_relations",
        ratios="_ratios",
        neighbours="_neighbours",
        molecules="_molecules",
        reference="_reference",
        by_target="_by_target",
    ),
    "domain.gap": _part("domain.gaps.Gap", "column low high"),
    "domain.property": _part("domain.properties.Property", "category column codes"),
    "domain.range": _part("domain.ranges.Range", "low high slack"),
    "domain.relation": _part("domain.relations.Relation", "columns weights range usual flags"),
    "domain.ratio": _part("domain.ranges.RatioRule", "top bottom range"),
    "domain.neighbours": _part(
        "domain.neighbours.NeighbourRule", "columns centre scale whitening points limit"
    ),
    "domain.molecules": _part(
        "domain.molecules.KnownMolecules", "column molecules fingerprints limit"
    ),
    "domain.reference": _part("domain.shift.Reference", "table group_columns"),
    # The default model.
    "surrogate": _estimator(
        "surrogate.surrogate.Surrogate",
        "bounds inputs increasing decreasing keep_suspects quick cv n_jobs random_state",
        predictor="_predictor",
        suspects="suspects_",
        y_std="y_std_",
        findings="findings_",
    ),
    "surrogate.predictor": _part(
        "surrogate.predictor.Predictor",
        "stack monotone domain outliers horizon sources",
        lumps="point_masses",
    ),
    "surrogate.outliers": _part(
        "surrogate.outliers.mixture.Outliers", "rows places results chances points values reach"
    ),
    "surrogate.stack": _part(
        "surrogate.stack.Stack",
        "warp members weights error_scale distance growth between rehearsal known_var "
        "block_stds unrevealed novelty reach",
    ),
    "surrogate.lump": _part("surrogate.point_masses.PointMass", "value side stack intercept slope"),
    "surrogate.monotone": _part("surrogate.monotone.Monotone", "columns signs knots end_slopes"),
    "surrogate.between": _part("surrogate.between.BetweenLevels", "columns levels variances"),
    "surrogate.unrevealed": _part(
        "surrogate.unrevealed.UnrevealedInteractions", "coding sizes aliases revealed"
    ),
    "surrogate.novelty": _part("surrogate.novelty.Novelty", "usual_variance gp_share inputs"),
    "surrogate.new-levels": _part(
        "surrogate.novelty.NewLevels",
        "column factor scaffolds scaffold_factor atom_variance element_factor",
    ),
    "surrogate.coding": _part(
        "surrogate.unrevealed.Coding", "columns centres factors inputs squared"
    ),
    "surrogate.horizon": _part("surrogate.horizon.Horizon", "end dated wander"),
    "surrogate.wander": _part(
        "surrogate.horizon.Wander", "series weights doubt usual_variance usual_noise"
    ),
    "filtered-series": _part(
        "numerics.kalman.FilteredSeries",
        "time_scale variance noise constant constant_var state state_var pull",
    ),
    "surrogate.members": _part("surrogate.members.Members", "models fill_values"),
    "member.averaged-gp": _part(
        "surrogate.process.member.AveragedGP", "layout terms thetas offset scale solutions"
    ),
    "term.joint": _part("gp.terms.joint.JointKernel", "inputs designed"),
    "term.curves": _part("gp.terms.curves.InputCurves", "inputs curved"),
    "term.mean": _part("gp.terms.mean.ConstantMean"),
    "term.block": _part("gp.terms.blocks.BlockOffsets", "column"),
    "term.categories": _part("gp.terms.categories.CategoryEffects", "column"),
    "term.category-interactions": _part(
        "gp.terms.categories.CategoryInteractions", "column inputs"
    ),
    "term.substructures": _part("gp.terms.substructures.Substructures", "start among"),
    "term.source": _part("surrogate.process.sources.term.RelatedSource", "emulator link gain"),
    "source.link": _part("surrogate.process.sources.term.Link", "warp shift factor centre spread"),
    "source.emulator": _part(
        "surrogate.process.sources.emulator.Emulator", "code gp warp ends spread settings"
    ),
    "source.settings": _part(
        "surrogate.process.sources.emulator.Settings", "width keys means counts repeatable"
    ),
    "source.assessment": _part(
        "surrogate.process.sources.assessment.Assessment", "likeness benefit"
    ),
    "source.likeness": _part(
        "surrogate.process.sources.likeness.Likeness", "chance correlation scale offset"
    ),
    "source.benefit": _part("surrogate.process.sources.benefit.Benefit", "alone beside verdict"),
    "term.groups": _part("gp.terms.groups.GroupOffsets"),
    "term.drift": _part("gp.terms.drift.Drift", "time_scale"),
    "term.noise": _part("gp.terms.noise.Noise"),
    "term.known-errors": _part("gp.terms.known_errors.KnownErrors"),
    "solution.points": _part("gp.terms.points.Points", "coordinates columns groups time y_std"),
    "solution.exact": _part("gp.solvers.exact.ExactSolution", "points y"),
    "solution.low-rank": _part(
        "gp.solvers.low_rank.LowRankSolution", "points weights factor levels"
    ),
    "solution.levels": _part(
        "gp.solvers.sparse_effects.KnownLevels", "levels means slopes places entries"
    ),
    "member.coordinates": _part(
        "surrogate.process.inputs.Coordinates",
        "columns asinh_scales centre projection inputs curved",
    ),
    "member.gp": _part("surrogate.earlier_gp.EarlierGP", "gp columns asinh_scales group_var"),
    "member.forest": _part("surrogate.members.ForestMember", "forest averaged"),
    "member.linear": _part("surrogate.members.LinearMember", "centre slopes offset"),
    "member.model": _part("surrogate.members.ModelMember", "model"),
    "surrogate.error-scale": _part(
        "surrogate.error_scale.ErrorScale",
        "coefficients local_size usual_size noise_member shape",
    ),
    "surrogate.noise-trend": _part("surrogate.process.noise_trend.NoiseTrend", "column ends stds"),
    "surrogate.distance": _part(
        "surrogate.distance.ExtrapolationDistance", "asinh_scales low high weights points spacing"
    ),
    "surrogate.growth": _part(
        "surrogate.growth.WidthGrowth",
        "rates target_mean target_std fallback_member level onset power widest prior_range "
        "unseen_variance fallback_share flattening",
    ),
    # Pass or fail.
    "pass-fail": _estimator("passfail.classifier.PassFail", "inputs random_state", **_PASS_FAIL),
    "pass-fail.runs": _part("passfail.runs.Runs", "columns passed groups"),
    # Equations.
    "equation": _estimator(
        "equations.model.Equation",
        "formula start bounds discrepancy relative inputs random_state",
        predictor="_predictor",
        constants="_constants",
        findings="findings_",
        noise="noise_",
        block_std="block_std_",
        y_std="y_std_",
        domain="domain_",
    ),
    "equation.formula": _part(
        "equations.formula.Formula", "text inputs target meanings constants per"
    ),
    "equation.law": _part("equations.law.Law", "formula levels"),
    "equation.curve": _part("equations.curve.Curve", "law theta warp basis unresolved"),
    "equation.constants": _part(
        "equations.constants.Constants", "labels estimates root determined df low high"
    ),
    "equation.predictor": _part(
        "equations.predictor.EquationPredictor", "curve members weights df known_var"
    ),
    "equation.member": _part("equations.predictor.Member", "gp follows_equation"),
    "term.varying-constants": _part("equations.tangent.VaryingConstants", "count"),
    "term.tangent": _part("equations.tangent.Tangent", "count size"),
    # Several targets.
    "multi-target": _estimator(
        "multitarget.model.MultiTarget",
        "estimator cv random_state",
        estimators="estimators_",
        copula="_copula",
        domain="domain_",
    ),
    "copula": _part("distributions.copula.Copula", "correlations"),
    # A model with the results that have come in since.
    "updated": _estimator(
        "updating.model.Updated",
        "estimator level",
        estimator="estimator_",
        learnt="_learnt",
        results="_results",
        schedule="_schedule",
        clock="_clock",
        stale_since="stale_since_",
    ),
    "updated-pass-fail": _estimator(
        "updating.pass_fail.UpdatedPassFail",
        "inputs random_state",
        results="_results",
        clock="_clock",
        **_PASS_FAIL,
    ),
    "update.learnt": _part("updating.learning.Learnt", "correction local", lumps="point_masses"),
    "update.local": _part(
        "updating.local.Local", "places length model noise weights root own count surprise"
    ),
    "update.lumps": _part("updating.point_masses.PointMassCorrection", "places common own"),
    "update.places": _part("updating.places.InputPoints", "columns scales"),
    "update.correction": _part("updating.correction.Correction", "bias factor common usual widest"),
    "update.results": _part(
        "updating.results.PastResults",
        "time keys errors halves sides scores residuals inputs batches earlier "
        "shares odds hits y ids blocks sources digests",
    ),
    "update.schedule": _part("updating.schedule.Schedule", "delay every"),
    # Gaussian processes.
    "gp": _estimator(
        "gp.exact.GaussianProcess",
        "kernel noise optimize normalize n_restarts max_rows random_state",
        **_GP,
    ),
    "sparse-gp": _estimator(
        "gp.sparse.SparseGP",
        "kernel n_inducing method noise optimize normalize random_state",
        log_marginal_likelihood="log_marginal_likelihood_",
        **_GP,
    ),
    "heteroscedastic-gp": _estimator(
        "gp.varying.model.HeteroscedasticGP",
        "kernel method n_draws max_rows random_state",
        diagnostics="diagnostics_",
        **_GP,
    ),
    "bayesian-gp": _estimator(
        "gp.bayesian.BayesianGP",
        "kernel x_std method n_draws max_rows random_state",
        diagnostics="diagnostics_",
        **_TRUE_INPUTS,
    ),
    "noisy-input-gp": _estimator(
        "gp.noisy.model.NoisyInputGP", "kernel x_std max_rows random_state", **_NOISY_GP
    ),
    "variational-gp": _estimator(
        "gp.noisy.variational.VariationalGP",
        "kernel x_std n_inducing max_rows random_state",
        **_TRUE_INPUTS,
    ),
    "gp.component": _part("gp.component.Component", "posterior noise_var log_noise weight"),
    "gp.exact-posterior": _part("gp.posterior.ExactPosterior", "kernel X y noise_var offset"),
    "gp.root-posterior": _part("gp.posterior.RootPosterior", "kernel X alpha root offset"),
    "gp.diagnostics": _part(
        "gp.sampling.Diagnostics", "method effective_draws r_hat divergences converged"
    ),
    "kernel.rbf": _part("gp.kernels.stationary.RBF", f"length_scale {_KERNEL}"),
    "kernel.matern": _part("gp.kernels.stationary.Matern", f"length_scale nu {_KERNEL}"),
    "kernel.rational-quadratic": _part(
        "gp.kernels.stationary.RationalQuadratic", f"length_scale alpha {_KERNEL}"
    ),
    "kernel.periodic": _part("gp.kernels.periodic.Periodic", f"length_scale period {_KERNEL}"),
    "kernel.linear": _part("gp.kernels.linear.Linear", f"length_scale origin {_KERNEL}"),
    "kernel.group-offset": _part("gp.kernels.offset.GroupOffset", _KERNEL),
    "kernel.sum": _part("gp.kernels.base.Sum", "left right"),
    "kernel.product": _part("gp.kernels.base.Product", "left right"),
    # Networks.
    "deep-ensemble": _estimator(
        "neural.deep.DeepEnsemble",
        f"n_members bootstrap add_noise {_TRAINING}",
        noise="_noise",
        **_NETWORK,
    ),
    "shallow-ensemble": _estimator(
        "neural.shallow.ShallowEnsemble", f"n_members loss {_TRAINING}", scale="scale_", **_NETWORK
    ),
    "neural-linear": _estimator(
        "neural.last_layer.NeuralLinear", _TRAINING, noise="noise_", **_LAST_LAYER
    ),
    "llpr": _estimator("neural.last_layer.LLPR", _TRAINING, scale="scale_", **_LAST_LAYER),
    "networks": _part(
        "neural.network.Networks", "weights biases activation centre scale offset target_scale"
    ),
    # Least squares, trees and ensembles.
    "least-squares": _estimator(
        "linear.least_squares.LeastSquares",
        "degree terms inputs mixture",
        lack_of_fit="lack_of_fit_",
        solution="_solution",
        mixed="_mixed",
        unresolved="_unresolved",
        aliasing="_aliasing",
        rows="_n_rows",
        noise="noise_",
        rank="rank_",
        intercept="intercept_",
        coef="coef_",
        intercept_std="intercept_std_",
        coef_std="coef_std_",
    ),
    "least-squares.lack-of-fit": _part(
        "linear.inference.LackOfFit", "f p_value df pure_error_df pure_error_std"
    ),
    "least-squares.basis": _part("linear.basis.Basis", "powers centre scale"),
    "least-squares.solution": _part(
        "linear.solution.Solution", "basis coefficients root null_space"
    ),
    "least-squares.mixture-basis": _part(
        "linear.mixture.ScheffeBasis", "powers centre scale components asked kept reduction"
    ),
    "least-squares.components": _part("data.mixtures.Components", "columns total"),
    "aliasing": _part("data.aliasing.Aliasing", "pairs hidden"),
    "least-squares.mixed": _part("linear.mixed.MixedModel", "ordinary sums ratios covariance"),
    "least-squares.block-sums": _part("linear.henderson.BlockSums", "sizes counts means within"),
    "boosted-trees": _estimator("trees.boosting.BoostedTrees", "random_state", forest="_forest"),
    "climatology": _estimator("ensembles.climatology.Climatology", targets="_targets"),
    "ensemble": _estimator(
        "ensembles.ensemble.Ensemble",
        "estimator n_members bootstrap add_noise random_state",
        estimators="estimators_",
        noise="noise_",
    ),
    # Wrappers that calibrate.
    "recalibrated": _estimator(
        "recalibration.recalibrated.Recalibrated",
        f"method {_CALIBRATOR}",
        estimator="estimator_",
        scale="scale_",
        shape="_shape",
        keeps_lumps="_keeps_point_masses",
    ),
    "split-conformal": _estimator(
        "conformal.split.SplitConformal",
        f"by bins {_CONFORMITY} {_CALIBRATOR}",
        predictor="_predictor",
        classes="_classes",
        calibration="_calibration",
    ),
    "cross-conformal": _estimator(
        "conformal.cross.CrossConformal",
        f"estimator cv method n_resamples n_jobs random_state {_CONFORMITY}",
        fits="_fits",
    ),
    "conformal-quantile": _estimator(
        "conformal.cqr.ConformalQuantile",
        f"level symmetric cv n_jobs {_CALIBRATOR}",
        fits="_fits",
        level="level_",
    ),
    "online-conformal": _estimator(
        "conformal.online.OnlineConformal",
        f"level {_CALIBRATOR}",
        estimator="estimator_",
        tracker="_tracker",
    ),
    "weighted-conformal": _estimator(
        "conformal.weighted.WeightedConformal",
        f"ratio classifier conformity {_CALIBRATOR}",
        predictor="_predictor",
        scores="_scores",
        source="_source",
        source_groups="_source_groups",
        seed="_seed",
        estimate="_estimate",
        overlap="_overlap",
        weights="weights_",
    ),
    "conditional-conformal": _estimator(
        "conformal.conditional.ConditionalConformal",
        f"features bins conformity symmetric {_CALIBRATOR}",
        predictor="_predictor",
        features="_features",
        matrix="_matrix",
        scores="_scores",
    ),
    "conformal.features": _part("conformal.features.Features", "source inputs edges centres"),
    "conformal.scores": _part("conformal.scores.Scores", "below above groups"),
    "conformal.calibration": _part(
        "conformal.calibration.Calibration", "scores classes labels symmetric"
    ),
    "conformal.classes": _part("conformal.classes.MondrianClasses", "by edges"),
    "conformal.scaled": _part("conformal.difficulty.ScaledModel", "model difficulty"),
    "conformal.constant": _part("conformal.difficulty.Constant"),
    "conformal.relative": _part("conformal.difficulty.Relative", "floor"),
    "conformal.own-spread": _part("conformal.difficulty.ModelStd", "floor"),
    "conformal.error-size": _part("conformal.difficulty.ErrorSize", "size_model unit floor"),
    "conformal.distance": _part("conformal.latent.Distance", "embed points neighbours offset"),
    "conformal.folds": _part("conformal.fits.FoldFits", "members scores folds"),
    "conformal.bags": _part("conformal.fits.BootstrapFits", "members scores folds out_of_bag"),
    "conformal.left-out": _part(
        "conformal.closed_form.LeaveOneGroupOut", "model X y folds conformity"
    ),
    "conformal.quantile-models": _part("conformal.bands.QuantileModels", "models"),
    "conformal.around-model": _part("conformal.bands.ResidualBand", "model errors"),
    "conformal.error-quantiles": _part("conformal.quantile_trees.ErrorQuantiles", "inputs forests"),
    "conformal.tracker": _part(
        "conformal.tracker.Tracker",
        "level floor averages gram moments sizes scores theta lag steps history",
    ),
    "conformal.estimated-ratio": _part(
        "conformal.ratio.EstimatedRatio", "inputs centre scale classifiers prior_log_odds"
    ),
    "conformal.logistic": _part("conformal.ratio.Logistic", "degree coefficients intercept"),
    "conformal.overlap": _part("conformal.overlap.Overlap", "effective groups grouped outside"),
}
_NAMES = {f"halfwidth.{kind.home}": name for name, kind in KINDS.items()}


def name_of(value: object) -> str | None:
    return _NAMES.get(f"{type(value).__module__}.{type(value).__qualname__}")
