"""Each surrogate, handed a set directly, moves its target under the original operator."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from model.training.descent import Descent
from tests.small_model import MISLED, SMALL, data_for, explained, misled_revision, parent, variable
from tools.analyses.applied import AppliedModel
from tools.analyses.catalogue import all_analyses, analysis_named
from tools.realise.checks import movement
from tools.realise.development import TrainedModel
from tools.realise.retrain import constraint_of, penalties, retrain, sham_of
from tools.records.admissible import Null, Signed
from tools.records.revision import Constraint

PAIRS = {"signed_response": MISLED, "relative_importance": ("cerebellum", "striatum")}
TARGETS = [(each.name, surrogate) for each in all_analyses() if each.tracked for surrogate in each.surrogates]


def demand(name, surrogate):
    """A set that lies the way Table 7 wants the target to move."""
    subject = variable(name, PAIRS.get(name, (None, None)))
    relation = np.array(explained(subject).explanation.relation)
    if name == "signed_response":
        admissible = Signed(sign=-1)
    elif analysis_named(name).ideal == 0:
        admissible = Null(bound=0.5 * np.linalg.norm(relation))
    else:
        admissible = Signed(sign=1, origin=relation[0], margin=0.5 * (1 - relation[0]))
    inward = admissible.project(relation) - relation
    return Constraint(
        record="1-test",
        variable=subject,
        ages=parent().data.atlas.ages,
        admissible=admissible,
        inward=tuple(inward / np.linalg.norm(inward)),
        scale=0.002,
        confidence=1,
        surrogate=surrogate,
        budget=1,
    )


@pytest.mark.parametrize(("name", "surrogate"), TARGETS)
def test_a_surrogate_moves_its_target_beyond_the_sham(name, surrogate):
    constraint = demand(name, surrogate)
    child, sham = retrain(parent(), [constraint], 1, 10), sham_of(parent(), 1, 10)
    data = parent().data
    # On the people that it learns from. benchmarks/nine_kinds.py shows what carries over.
    fitted = replace(data.training, left_out=~data.training.left_out)
    moved = movement(constraint, *(AppliedModel(m.network, fitted, data.atlas) for m in (parent(), sham, child)))
    assert np.dot(np.subtract(moved.revised, moved.sham), constraint.inward) > 0.1 * np.linalg.norm(
        constraint.admissible.project(np.array(moved.sham)) - moved.sham
    )


def test_a_revised_model_has_the_shams_training_on_age_and_differs_by_its_constraint_alone():
    assert sham_of(parent(), 2, 3).network is parent().network  # a closed form has nothing left to learn
    first = data_for(SMALL.with_graph(True)).first
    revised = retrain(first, [demand("signed_response", "narrow_shift")], 2, 3)
    before, sham, after = (model.network.state_dict() for model in (first, sham_of(first, 2, 3), revised))
    assert [name for name in after if not torch.equal(after[name], sham[name])] == ["weights"]
    assert not torch.equal(after["graph.head_weight"], before["graph.head_weight"])


@pytest.mark.parametrize("architecture", ["two_path", "paper"])
def test_one_step_on_the_penalty_alone_moves_the_target(architecture):
    model = (
        parent() if architecture == "two_path" else data_for(SMALL.model_copy(update={"architecture": "paper"})).first
    )
    subject = misled_revision().variable
    before = analysis_named("signed_response").operator(model.training, subject, model.data.atlas.ages)
    lower = {"admissible": Signed(sign=-1, origin=before.min(), margin=abs(before).mean())}
    constraint = constraint_of(misled_revision(), "narrow_shift", 1.0).model_copy(update=lower)
    network = model.network.clone().requires_grad_()
    (penalty,) = penalties(model, [constraint])
    penalty(network).sum().backward()
    Descent(network, model.data.metric).step()
    child = TrainedModel(network.requires_grad_(False), model.data)
    assert (analysis_named("signed_response").operator(child.training, subject, constraint.ages) < before).all()


class Bottleneck(nn.Module):
    def __init__(self, regions):
        super().__init__()
        self.body, self.head = nn.Linear(regions**2, 4), nn.Linear(4, 1)

    def forward(self, matrices):
        return self.head(latent := self.body(matrices.flatten(1))), latent


def test_a_pull_on_age_distance_moves_the_latent_vector_and_no_prediction():
    model = data_for(SMALL.model_copy(update={"module": f"{__name__}:Bottleneck"})).first
    constraint = demand("age_distance", "beside_prediction")
    network = model.network.clone().requires_grad_()
    (penalty,) = penalties(model, [constraint])
    penalty(network).sum().backward()
    Descent(network, model.data.metric).step()
    before, after = model.validation, TrainedModel(network.requires_grad_(False), model.data).validation
    in_spreads = (after.predicted - before.predicted).std() / model.data.atlas.age_spread
    assert in_spreads < 0.01 * (after.latents - before.latents).std(1).mean()
