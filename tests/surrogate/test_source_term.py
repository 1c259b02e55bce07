"""Another source's term, against finite differences and against one joint Gaussian process."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import special
from support import assert_gradient

import halfwidth as hw
from halfwidth.data.inputs import Described
from halfwidth.data.rows import checked_rows
from halfwidth.distributions.logit_warp import LogitWarp
from halfwidth.distributions.warps import Warp
from halfwidth.gp.likelihood import marginal_likelihood
from halfwidth.gp.solvers.low_rank import LowRankSolver
from halfwidth.gp.terms.mean import ConstantMean
from halfwidth.gp.terms.noise import Noise
from halfwidth.gp.terms.sum import TermCovariance, TermSum
from halfwidth.surrogate.effort import Effort
from halfwidth.surrogate.process.member import AveragedGP
from halfwidth.surrogate.process.sources import emulator as emulators
from halfwidth.surrogate.process.sources.across import draws_by_source
from halfwidth.surrogate.process.sources.related import related_sources
from halfwidth.surrogate.process.sources.term import Link, RelatedSource
from halfwidth.surrogate.process.specification import training_points

SAME = Warp(1.0, -1.0, 1.0, 1.0, 1.0, -np.inf, np.inf, 0.0, 0.0)
SLOPE, SHARE, NOISE = 0.8, 0.6, 0.2
THETA = np.array([SLOPE / 2, -11.0, special.logit(SHARE)])


@pytest.fixture(scope="module")
def case():
    """The source ran 14 settings, one of them twice. Three of the six real runs are among those."""
    rng = np.random.default_rng(0)
    x = rng.random(17)
    x = np.concatenate([x[:14], x[:1], x[:3], x[14:]])
    table = pd.DataFrame({"x": x, "origin": ["sim"] * 15 + ["lab"] * 6})
    y = np.sin(5 * x) + 0.3 * rng.normal(size=21)
    inputs = Described.learn(table, {"origin": hw.Source(real="lab")}).inputs
    real = checked_rows(table, y).real_apart(inputs.source_column)
    [related] = related_sources(real.others, inputs, lambda _: Effort())
    return related, replace(real, X=inputs.read(real.X), others=None)


@pytest.fixture
def gp(case, monkeypatch):
    """With the source's warped results as they are, and none of the guards against its misfit."""
    for name, value in {"_MARGIN": 1, "_WIDEST": 1e9, "_DOUBTFUL": 1e9, "_HALF_LOST": 1e9}.items():
        monkeypatch.setattr(emulators, name, value)
    related, real = case
    term = RelatedSource(replace(related.emulator, warp=SAME), Link(SAME, 0.0, 1.0), 2.0)
    thetas = [THETA[None], np.empty((1, 0)), np.log([[NOISE]])]
    terms = [term, ConstantMean(), Noise()]
    return AveragedGP(related.emulator.gp.layout, terms, thetas, 0.0, 1.0, []).given(real)


def joint_posterior(case, new_x, is_real):
    """The textbook's, for all the rows of both sources at once."""
    (related, real), source = case, case[0].emulator.gp
    x = np.concatenate([related.sample.X.matrix[:, 0], real.X.matrix[:, 0], new_x])
    y = np.append(related.emulator.warp.forward(related.sample.y), real.y)
    is_real = np.concatenate([np.zeros(15, bool), np.ones(6, bool), is_real])
    function, read, _ = source.first_posterior(x[:, None])
    shared = source.scale**2 * function.covariance(read, read)
    shared += SHARE * source.noise_var * (x[:, None] == x)
    loadings = np.where(is_real, SLOPE, 1.0)
    mean, prior = loadings * source.offset, np.outer(loadings, loadings) * shared
    prior += np.outer(is_real, is_real)
    noise = np.where(is_real[:21], NOISE**2, (1 - SHARE) * source.noise_var)
    weights = np.linalg.solve(prior[:21, :21] + np.diag(noise), prior[:21, 21:]).T
    return mean[21:] + weights @ (y - mean[:21]), prior[21:, 21:] - weights @ prior[:21, 21:]


def test_the_real_function_has_the_posterior_of_one_process_for_both_sources(case, gp):
    # Two settings that only the source has run, one that both have, and two new ones.
    new = np.append(case[0].sample.X.matrix[[5, 9, 1], 0], [0.33, 1.1])
    mean, covariance = joint_posterior(case, new, np.ones(5, bool))
    found = gp.predict(new[:, None])
    np.testing.assert_allclose(found[0], mean, atol=0.01)
    np.testing.assert_allclose(found[1], covariance.diagonal(), rtol=0.02)
    np.testing.assert_allclose(gp.covariance(new[:, None]), covariance, atol=2e-3)


def test_draws_across_sources_have_that_posterior_too(case, gp):
    x = np.array([0.33, 0.33, 1.1, 1.1, *case[0].sample.X.matrix[[5, 5], 0]])
    table = case[1].X.inputs.read(pd.DataFrame({"x": x, "origin": ["lab", "sim"] * 3}))
    draws = draws_by_source(table, gp, SAME, 40_000, np.random.default_rng(0))
    mean, covariance = joint_posterior(case, x, np.array([True, False] * 3))
    np.testing.assert_allclose(draws.mean(axis=0), mean, atol=0.02)
    np.testing.assert_allclose(np.cov(draws.T), covariance, rtol=0.04, atol=3e-3)


def test_the_solver_for_large_tables_agrees_with_the_exact_one(case, gp):
    new = np.linspace(0, 1, 7)[:, None]
    low_rank = gp.given(case[1], LowRankSolver(6))
    np.testing.assert_allclose(low_rank.predict(new), gp.predict(new), atol=1e-3)


def test_the_derivatives_are_the_slopes_of_the_likelihood(case):
    related, real = case
    curved = LogitWarp.over(related.sample.y, SAME)
    term, noise = RelatedSource(related.emulator, Link(curved, 0.1, 0.9, 0.2, 1.5), 2.0), Noise()
    points = training_points(related.emulator.gp.layout, [term], real, 1.0)

    def likelihood(y, theta):
        terms = TermSum({term: theta[:3], noise: theta[3:]})
        x = terms.read(points)
        np.testing.assert_allclose(terms.among(x).diagonal(), terms.variance(x))
        found = marginal_likelihood(TermCovariance(terms, x), y - terms.mean(x))
        return found.value, found.gradient

    assert_gradient(partial(likelihood, real.y), np.array([0.4, -1.0, 0.3, -1.5]))


@pytest.mark.parametrize("bounds", [(-np.inf, np.inf), (0.0, 120.0)])
def test_the_logit_warp_is_a_logit_with_an_inverse_and_a_slope(bounds):
    y = np.linspace(5, 95, 200)
    warp = LogitWarp.over(y, Warp.learn(y, 1.0, *bounds))
    margin = y[2] - y[0]
    share = (y - 5 + margin) / (90 + 2 * margin)
    np.testing.assert_allclose(warp.forward(y), np.log(share / (1 - share)), atol=1e-9)
    beyond = np.array([1.0, 6.0, 50.0, 94.0, 110.0])
    np.testing.assert_allclose(warp.backward(warp.forward(beyond)), beyond)
    slopes = (warp.forward(beyond + 1e-6) - warp.forward(beyond - 1e-6)) / 2e-6
    np.testing.assert_allclose(np.exp(warp.log_slope(beyond)), slopes, rtol=1e-5)
    low, high = warp.backward(np.array([-1e4, 1e4]))
    assert bounds[0] <= low < 5
    assert 95 < high <= bounds[1]
