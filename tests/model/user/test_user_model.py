from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from nilearn.connectome import ConnectivityMeasure, sym_matrix_to_vec
from sklearn.covariance import ShrunkCovariance
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from model.cohort.settings import SplitSettings
from model.edges import to_edges
from model.errors import InputError
from model.predictors.nearby import Nearby
from model.scans import Scans, mean_matrix
from model.settings import ModelSettings
from model.user.calling import Caller
from model.user.input_form import InputForm
from model.user.model import GivenModel, UserModel
from model.user.people import resampled_halves, split_around, trained_rows
from model.user.responses import Autograd, Linear, Perturbation
from tests.own_models import GraphNetwork, called, cohort, forest, graph_of, ridge, trained, training, upper
from tools.analyses.atlas import CohortAtlas, edge_cells
from tools.analyses.perturbation import Nudge, Nudges
from tools.anatomy.regions import understand_regions

REGIONS = understand_regions(cohort().regions.to_dict("records"))
CELLS = edge_cells(REGIONS)
SCANS = Scans.of(cohort(), mean_matrix(cohort()))


def checked(model, data=None, **stated):
    data = data or cohort()
    split = split_around(data, trained_rows(data.scans, None), SplitSettings(), 0, refining=False)
    return UserModel.checked(GivenModel(model, **stated), ModelSettings(), data, split, CELLS)


def parent(model, **stated):
    own = checked(model, **stated)
    return own.adopt(SCANS, range(own.settings.seeds))


def family_responses(network):
    gradients, atlas = network.gradients(SCANS.matrices[:12])[0].mean(0).numpy(), CohortAtlas(REGIONS, SCANS)
    return np.array([gradients @ atlas.direction(variable) for variable in atlas.family_variables("")])


def linear_function(matrices):
    return ridge().predict(upper(matrices))


@pytest.mark.parametrize(
    ("model", "stated", "own", "route"),
    [
        (ridge, {"input": "upper r"}, linear_function, Linear),
        (lambda: ridge("z"), {"input": "upper, z"}, lambda x: ridge("z").predict(np.arctanh(upper(x))), Linear),
        (lambda: linear_function, {}, linear_function, Linear),
        (forest, {"input": "upper r"}, lambda x: forest().predict(upper(x)), Perturbation),
        (trained, {}, lambda x: called(trained(), x).detach(), Autograd),
        (
            lambda: trained(GraphNetwork),
            {"graph": graph_of},
            lambda x: called(trained(GraphNetwork), x).detach(),
            Autograd,
        ),
    ],
)
def test_the_parent_is_the_users_model(model, stated, own, route):
    network = parent(model(), **stated)
    assert type(network.members[0]) is route
    np.testing.assert_allclose(network.predict(SCANS.matrices)[0], own(cohort().matrices), atol=1e-3)


def test_an_ensemble_is_the_mean_of_its_members():
    network, edges = parent([ridge(), forest()], input="upper r"), upper(cohort().matrices)
    expected = (ridge().predict(edges) + forest().predict(edges)) / 2
    np.testing.assert_allclose(network.predict(SCANS.matrices).mean(0), expected, atol=1e-3)


def test_a_linear_models_gradients_are_its_weights_however_it_is_given():
    for network in (parent(ridge(), input="upper r"), parent(linear_function)):
        np.testing.assert_allclose(network.gradients(SCANS.matrices[:2])[3, 1], ridge().coef_, atol=1e-4)
    expected = ridge("z").coef_ / (1 - upper(cohort().matrices)[0] ** 2)
    np.testing.assert_allclose(parent(ridge("z"), input="upper z").gradients(SCANS.matrices[:1])[0, 0], expected, 1e-4)


def test_moving_families_agrees_with_gradients_and_moves_trees_too():
    by_gradients = family_responses(parent(trained()))
    hidden = parent(lambda matrices: called(trained(), matrices).detach().numpy())
    assert hidden.family_step
    np.testing.assert_allclose(family_responses(hidden), by_gradients, rtol=0.05, atol=0.05)
    assert np.corrcoef(family_responses(parent(forest(), input="upper r")), by_gradients)[0, 1] > 0.5


def test_a_correction_has_the_gradients_of_its_predictions_and_revisions_see_the_same_ages():
    network, generator = parent(trained()), torch.Generator().manual_seed(0)
    network.weights.normal_(0, 0.1, generator=generator), network.calibration.normal_(0, 0.2, generator=generator)
    matrices = SCANS.matrices[:3]
    step = 0.01 * (SCANS.matrices[3:6] - matrices)
    real = (network.predict(matrices + step) - network.predict(matrices - step)) / 2
    torch.testing.assert_close((network.gradients(matrices) * to_edges(step)).sum(-1), real, rtol=0.01, atol=1e-3)
    revisable = network.revisable(network.encoder(matrices), broadly=True)(network).age
    torch.testing.assert_close(revisable, network.predict(matrices), rtol=0, atol=0.01)
    nudges = Nudges([Nudge.of(matrices, np.array(edges), 0.05) for edges in ([5], [40, 41, 300], range(39), [7])])
    nearby = Nearby.of(network, matrices, torch.arange(40))
    assert nearby
    torch.testing.assert_close(nudges.changes(network, nearby), nudges.changes(network, None), rtol=1e-3, atol=2e-4)


def test_a_blend_moves_ages_towards_the_other_score_and_keeps_their_mean_and_spread():
    network, weights = parent(ridge(), input="upper r"), torch.randn(780, generator=torch.Generator().manual_seed(0))
    own, blend = (each.predict(SCANS.matrices)[0] for each in (network, network.blended(weights, 0.25, SCANS)))
    other = to_edges(network.encoder(SCANS.matrices)) @ weights
    expected = 0.75 * own / own.std() + 0.25 * other / other.std()
    torch.testing.assert_close(blend, own.mean() + own.std() * (expected - expected.mean()) / expected.std())


def test_each_form_of_input_is_what_numpy_and_nilearn_make():
    matrices, order = cohort().matrices[:2].astype(float), np.random.default_rng(0).permutation(40)[:30]
    own = matrices[:, order[:, None], order]
    expected = {
        "matrices r": own,
        "flat r diagonal=0": (own - np.eye(30)).reshape(2, -1),
        "upper z": np.arctanh(upper(own)),
        "lower r": sym_matrix_to_vec(own, discard_diagonal=True),
        "Lower R diagonal = 0.70710678": sym_matrix_to_vec(own),
    }
    for text, values in expected.items():
        form = InputForm.parse(text, 40, order.tolist())
        np.testing.assert_allclose(form.arranged(form.scaled(to_edges(torch.tensor(matrices)))), values, atol=1e-7)
        assert InputForm.parse(str(form), 40, form.order) == form


def test_regions_in_another_order_are_refused_until_it_is_given(tmp_path):
    order, (matrices, ages) = np.random.default_rng(0).permutation(40), training()
    model = Ridge().fit(upper(matrices[:, order[:, None], order]), ages)
    with pytest.raises(InputError, match=r"in doubt.*--model-regions"):
        checked(model, input="upper r")
    (tmp_path / "names.txt").write_text("\n".join(cohort().regions["name"][order]))
    found = parent(model, input="upper r", regions=tmp_path / "names.txt").predict(SCANS.matrices)[0]
    np.testing.assert_allclose(found, model.predict(upper(cohort().matrices[:, order[:, None], order])), atol=1e-3)


@pytest.mark.parametrize("estimator", [ShrunkCovariance(shrinkage=0.2), None])
def test_a_nilearn_pipeline_predicts_from_a_cohort_as_it_does_from_time_series(estimator):
    series = np.random.default_rng(0).normal(size=(20, 30, 6)).cumsum(2)
    series = list((series - series.mean(1, keepdims=True)) / series.std(1, keepdims=True))
    model = make_pipeline(ConnectivityMeasure(estimator, kind="tangent", vectorize=True), Ridge()).fit(
        series, range(20)
    )
    pearson, own = np.array([np.corrcoef(each.T) for each in series]), model.predict(series)
    if estimator is None:
        with pytest.raises(InputError, match="LedoitWolf needs each time series"):
            Caller(model, InputForm.parse("series", 6))(to_edges(torch.tensor(pearson)))
    matrices = pearson if estimator else ConnectivityMeasure(kind="correlation").fit_transform(series)
    caller = Caller(model, InputForm.parse("series" if estimator else "covariances", 6))
    np.testing.assert_allclose(caller(to_edges(torch.tensor(matrices))), own, atol=1e-6)
    np.testing.assert_array_equal(model.predict(series), own)


@pytest.mark.parametrize(
    ("model", "stated", "message"),
    [
        (ridge, {}, r'never guessed: its MAE would be \d.\d as "upper r"'),
        (ridge, {"input": "lower r"}, 'in doubt.*as "upper r"'),
        (ridge, {"input": "upper"}, "does not say what the model takes"),
        (trained, {"input": "matrices z"}, "no natural diagonal"),
        (lambda: lambda x: (linear_function(x) - 67) / 9, {}, "must give years"),
        (lambda: lambda x: linear_function(x) * 12, {}, "must give years"),
        (lambda: lambda x: linear_function(x) + 15 * x[:, 0, 0], {}, 'in doubt.*"matrices r diagonal=0"'),
        (lambda: lambda x: np.full(len(x), 60.0), {}, "the same for all"),
        (lambda: lambda x: np.full(len(x), np.nan), {}, "not finite"),
        (lambda: lambda x: linear_function(x - x.mean(0) + training()[0].mean(0)), {}, "from call to call"),
        (Ridge, {"input": "upper r"}, "NotFittedError"),
        (lambda: Ridge, {}, "is a class"),
        (lambda: "model.pkl", {}, "never unpickled"),
        (lambda: {"weights": 1}, {}, "got a dict"),
        (list, {}, "is empty"),
        (lambda: trained(GraphNetwork), {}, "--model-graph"),
        (ridge, {"input": "upper r", "fine_tune": True}, "--fine-tune needs torch"),
        (ridge, {"input": "upper r", "regions": ["Atlantis"]}, "lacks Atlantis"),
    ],
)
def test_what_is_in_doubt_or_implausible_is_refused(model, stated, message):
    with pytest.raises(InputError, match=message):
        checked(model(), **stated)


def test_files_of_fisher_z_put_the_input_in_doubt():
    with pytest.raises(InputError, match="files hold Fisher z"):
        checked(linear_function, replace(cohort(), stored_as="Fisher z"))


@pytest.mark.parametrize("refining", [False, True])
@pytest.mark.parametrize("column", [None, ("train", "test"), ("train", "validation", "test")])
def test_no_one_whom_the_model_saw_nor_a_relative_is_held_out(column, refining, tmp_path):
    scans = cohort().scans.drop(columns="split").assign(family=np.arange(150) // 2)
    scans = scans.assign(split=np.array(column)[scans["family"] % len(column)]) if column else scans
    pd.DataFrame({"participant_id": scans["subject"][:60:2].str.upper()}).to_csv(tmp_path / "ids.csv", index=False)
    seen = trained_rows(scans, tmp_path / "ids.csv")
    split = split_around(replace(cohort(), scans=scans), seen, SplitSettings(), 0, refining)
    assert split.train.tolist() == list(range(60))
    assert set(split.names[60:]) == {"discovery", "validation", "test"}
    assert not np.intersect1d(split.development, np.r_[split.test, split.validation if refining else []]).size
    masks = resampled_halves(scans, np.arange(150) >= 60, range(5))
    assert not masks[:, :60].any() and masks[:, 60:].any(0).all() and len({each.tobytes() for each in masks}) == 5


def test_who_was_trained_on_is_never_assumed():
    scans = cohort().scans.drop(columns="split")
    assert not trained_rows(scans, "none").any()
    with pytest.raises(InputError, match="Who was the model trained on"):
        trained_rows(scans, None)
    with pytest.raises(InputError, match="none of its ids"):
        trained_rows(scans, ["stranger"])
    with pytest.raises(InputError, match="the cohort has 0"):
        split_around(cohort(), np.ones(150, dtype=bool), SplitSettings(), 0, refining=False)
