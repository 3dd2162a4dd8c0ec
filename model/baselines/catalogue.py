"""The rows of Table 2A, with two references of our own. A name ending in "-like" departs from its source."""

from model.baselines.baseline import Baseline, Classical, Neural
from model.baselines.brain_networks import (
    BioBGT,
    BrainAgeGNN,
    BrainGNN,
    BrainNetCNN,
    BrainNetworkTransformer,
    FoundationTransformer,
)
from model.baselines.classical import elastic_net, mean, ridge, svr
from model.baselines.networks import GAT, GCN, MLP
from model.baselines.trees import boosted_trees, random_forest

REFERENCE, CLASSICAL, GENERAL, BRAIN = "Reference", "Classical", "General neural/graph", "Brain-specific"

_PENALTIES = {"penalty": (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)}
_SLOW_RATES = {"learning_rate": (3e-4, 1e-3)}  # for a wide first layer, whose steps add up over many inputs
_RATES = {"learning_rate": (1e-3, 3e-3)}
_FAST_RATES = {"learning_rate": (3e-3, 1e-2)}

BASELINES: dict[str, Baseline] = {
    "mean": Classical("Predict the mean", REFERENCE, {}, mean),
    "tangent_ridge": Classical("Tangent ridge", REFERENCE, _PENALTIES, ridge, tangent=True),
    "ridge": Classical("Ridge", CLASSICAL, _PENALTIES, ridge),
    "svr": Classical("RBF-SVR", CLASSICAL, {"cost": (1, 3, 10, 100), "sharpness": (0.03, 0.1, 0.3, 1)}, svr),
    "random_forest": Classical(
        "Random Forest", CLASSICAL, {"edge_share": (0.02, 0.1), "leaf_size": (2, 5)}, random_forest
    ),
    "elastic_net": Classical("Elastic Net", CLASSICAL, {"l1": (0.01, 0.03, 0.1), "l2": (0.1, 1, 10)}, elastic_net),
    "xgboost": Classical("XGBoost", CLASSICAL, {"depth": (2, 4), "rate": (0.03, 0.1)}, boosted_trees),
    "mlp": Neural("MLP", GENERAL, _SLOW_RATES | {"dropout": (0.0, 0.3)}, MLP),
    "gcn": Neural("GCN", GENERAL, _FAST_RATES | {"density": (0.05, 0.2)}, GCN),
    "gat": Neural("GAT", GENERAL, _FAST_RATES, GAT),
    "transformer_conv": Neural("TransformerConv", GENERAL, _RATES | {"heads": (4,), "width": (16,)}),
    "brain_net_cnn": Neural("BrainNetCNN", BRAIN, _SLOW_RATES, BrainNetCNN),
    "brain_gnn": Neural("BrainGNN-like", BRAIN, _RATES, BrainGNN),
    "brain_network_transformer": Neural("Brain Network Transformer", BRAIN, _RATES, BrainNetworkTransformer),
    "brain_age_gnn": Neural("rs-fMRI brain-age GNN-like", BRAIN, _RATES, BrainAgeGNN),
    "foundation_transformer": Neural("FC foundation transformer-like", BRAIN, _RATES, FoundationTransformer),
    "bio_bgt": Neural("BioBGT-like", BRAIN, _RATES, BioBGT),
}
