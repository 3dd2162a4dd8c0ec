"""An invented longitudinal cohort in which the truth is known."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg.lapack import spotrf

from model.cohort.cohort import Cohort
from tools.anatomy.families import family_edges
from tools.anatomy.regions import Region, understand_regions
from tools.simulate.atlas import atlas, gains, typical_connectivity
from tools.simulate.settings import SimulationSettings
from tools.simulate.truth import PLANTED, Pair, artefact_shifts

AGES = (50.0, 84.0)
VISIT_SHARES = (0.27, 0.345, 0.385)  # of people with one, two and three visits: the paper's 1,297 scans of 613 people
INTERVAL_YEARS = (1.0, 2.5)
BIOLOGICAL_AGE_SD = 6.0  # how far people's brains are from their birthdays, in years
SITE_OVERLAP_SD = 6.0  # the noise, in years, with which people are sorted into sites that track age
SITE_SPLITS = ("train",) * 9 + ("validation",) * 3 + ("test",) * 3


@dataclass(frozen=True)
class People:
    """The scan table, and what no study could see. Each array has one value a scan."""

    scans: pd.DataFrame
    biological_age: np.ndarray
    site_offset: np.ndarray  # how much of the artefact the site has, with mean 0 and SD 1 over each split's sites


def draw_people(settings: SimulationSettings, rng: np.random.Generator) -> People:
    """Scans in order of subject, then visit."""
    n = settings.people
    visits = np.minimum(rng.choice([1, 2, 3], n, p=VISIT_SHARES), settings.visits)
    elapsed = np.column_stack([np.zeros(n), settings.interval * rng.uniform(*INTERVAL_YEARS, (n, 2)).cumsum(axis=1)])
    first_age = rng.uniform(AGES[0], AGES[1] - elapsed[np.arange(n), visits - 1])
    person, visit = np.nonzero(np.arange(3) < visits[:, None])
    age = (first_age[person] + elapsed[person, visit]).round(2)
    site, offset = _sites(first_age, settings, rng)
    motion = 0.15 * np.exp(settings.restless * (age - np.mean(AGES)) / 10)
    scans = pd.DataFrame(
        {
            "subject": [f"sim-{number + 1:0{len(str(n))}}" for number in person],
            "session": [str(number + 1) for number in visit],
            "age": age,
            "sex": rng.choice(["F", "M"], n)[person],
            "site": [f"site-{number + 1:02}" for number in site[person]],
            "mean_fd": (motion * rng.lognormal(0, 0.3, n)[person] * rng.lognormal(0, 0.2, len(person))).round(3),
        }
    )
    if settings.split_by_site:
        scans["split"] = np.array(SITE_SPLITS)[site[person]]
    return People(scans, age + rng.normal(0, BIOLOGICAL_AGE_SD, n)[person], offset[person])


def _sites(ages: np.ndarray, settings: SimulationSettings, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each person's site and its offset. People are dealt out by age, so that all sites begin with the same ages."""
    site = np.empty(len(ages), dtype=int)
    rounds = -(-len(ages) // len(SITE_SPLITS))
    deals = rng.permuted(np.tile(np.arange(len(SITE_SPLITS)), (rounds, 1)), axis=1)
    site[np.argsort(ages)] = deals.ravel()[: len(ages)]
    noisy_age = ages + rng.normal(0, SITE_OVERLAP_SD, len(ages))

    offsets = np.empty(len(SITE_SPLITS))
    for split in dict.fromkeys(SITE_SPLITS):
        sites = np.flatnonzero(np.array(SITE_SPLITS) == split)
        offsets[sites] = (sites - sites.mean()) / sites.std()
        if split == "train" or (split == "validation" and settings.artefact_in_validation):
            members = np.flatnonzero(np.isin(site, sites))
            site[members[np.argsort(noisy_age[members])]] = np.sort(site[members])
    return site, offsets[site]


EFFECT_PER_YEAR = 0.0019  # the change of r on a planted family of unit weight
ARTEFACT_SIZE = 0.042  # the SD of r over sites on an artefact family of unit weight
STATE_SIZE = 0.05  # the SD of r from visit to visit, where a state is planted
MOTION_SIZE = 0.1  # the rise of every r for each millimetre of mean displacement
FINGERPRINT_SHARE = 0.5  # of an edge's noise that a person keeps from visit to visit
FEWEST_TIME_POINTS = 150
NOTE = "This cohort is invented: its people, sites and age effects were simulated."


def simulate_cohort(settings: SimulationSettings, seed: int) -> Cohort:
    """Each matrix is a sample correlation of the typical one, plus the shifts of ageing, site and motion."""
    people_rng, noise_rng, sides_rng, state_rng = np.random.default_rng(seed).spawn(4)
    people, regions = draw_people(settings, people_rng), atlas(settings.regions)
    parcels = understand_regions(regions.to_dict("records"))
    ageing = _pattern(parcels, {family.pair: family.ageing for family in PLANTED[settings.scenario]})
    artefact = _pattern(parcels, artefact_shifts(settings))
    state = _pattern(parcels, {("default_mode", "default_mode"): 1.0})
    patterns = np.stack([ageing, artefact, 1 - np.eye(len(regions), dtype=np.float32), state])
    # A side for each person, so that no weighted sum of edges follows this part of ageing.
    sides = sides_rng.choice([-1, 1], settings.people)[people.scans["subject"].factorize()[0]]
    diverging = settings.divergence * sides * (people.biological_age - AGES[0])
    amounts = np.column_stack(
        [
            EFFECT_PER_YEAR * (settings.effect * (people.biological_age - np.mean(AGES)) + diverging),
            ARTEFACT_SIZE * settings.artefact * people.site_offset,
            MOTION_SIZE * settings.motion * people.scans["mean_fd"],
            STATE_SIZE * settings.unsteady * state_rng.standard_normal(len(people.scans)),
        ]
    ).astype(np.float32)

    matrices = np.empty((len(people.scans), len(regions), len(regions)), dtype=np.float32)
    visits = people.scans.groupby("subject", sort=False).size().to_numpy()
    for row, sample in enumerate(_samples(len(regions), visits, noise_rng)):
        matrices[row] = _shifted(sample, np.einsum("k,kij->ij", amounts[row], patterns))
    return Cohort(matrices, people.scans, regions, notes=(NOTE,), invented=True)


def _pattern(parcels: Sequence[Region], weights: Mapping[Pair, float]) -> np.ndarray:
    """A symmetric matrix with each family's weight on its edges."""
    upper = np.zeros((len(parcels), len(parcels)), dtype=np.float32)
    for pair, weight in weights.items():
        rows, columns = np.transpose(family_edges(parcels, *pair))
        upper[rows, columns] = weight
    return upper + upper.T


def _samples(n: int, visits: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Sample correlation matrices of `n` regions, one a scan, in which a person's visits share part of their noise.

    Bartlett's triangular factor of a Wishart matrix stands for the time series, at a fraction of its cost.
    """
    root = np.linalg.cholesky(typical_connectivity(n)).astype(np.float32)
    gain = gains(n).astype(np.float32)[:, None]
    lower = np.tri(n, dtype=bool)
    # A chi variable is close to a normal one with this mean and a variance of one half.
    chi_mean = np.sqrt(max(FEWEST_TIME_POINTS, 3 * n) - np.arange(n, dtype=np.float32))
    kept, fresh = FINGERPRINT_SHARE**0.5, (1 - FINGERPRINT_SHARE) ** 0.5
    factor = np.zeros((n, n), dtype=np.float32)
    for count in visits:
        own, *scans = rng.standard_normal((count + 1, n * (n + 1) // 2), dtype=np.float32)
        for noise in scans:
            factor[lower] = kept * own + fresh * noise
            np.fill_diagonal(factor, chi_mean + factor.diagonal() * 0.5**0.5)
            series = root @ factor
            series *= gain / np.linalg.norm(series, axis=1, keepdims=True)
            sample = series @ series.T
            np.fill_diagonal(sample, 1.0)
            yield sample


def _shifted(sample: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The sum, with the shift weakened in the rare scan where it would not leave a correlation matrix."""
    margin = 1e-3 * np.eye(len(sample), dtype=np.float32)
    while spotrf(sample + shift - margin, overwrite_a=True)[1]:
        shift = 0.8 * shift
    return sample + shift
