"""The sentences from which practice abstracts are put together. All are invented."""

from tools.records.knowledge import Direction, Measure

# {link} is a phrase such as "connectivity within the visual network", {n} a sample size, and {low}-{high} its ages.
TITLES = (
    "Resting-state {link} across adulthood",
    "A resting-state fMRI study of {link} in healthy adults",
    "Intrinsic functional {link} in a community sample of adults",
    "Mapping {link} in healthy ageing",
)
OPENINGS = (
    "Much about the healthy ageing brain remains unknown.",
    "Earlier work on the ageing brain has relied on small samples.",
    "Spontaneous brain activity offers a window on later life.",
    "Normative data are needed before brain imaging can guide care in old age.",
)
METHODS = (
    "We acquired resting-state fMRI in {n} healthy adults aged {low} to {high} years.",
    "Resting-state functional MRI was collected from {n} healthy participants (aged {low}-{high} years).",
    "A total of {n} cognitively normal adults, aged {low} to {high} years, underwent resting-state fMRI.",
    "We analysed resting-state fMRI scans of healthy volunteers (n = {n}; age range {low}-{high} years).",
)
FOLLOW_UP = "In this longitudinal study, each participant was scanned again after two years."
ANALYSES = (
    "Models were adjusted for sex and head motion.",
    "Time series were denoised and parcellated with an anatomical atlas.",
    "Scans with excessive head motion were discarded.",
)
CLOSINGS = (
    "These results provide a reference for later studies.",
    "Replication in other populations is needed.",
    "The mechanisms remain to be established.",
)

RESULTS: dict[Direction, tuple[str, ...]] = {
    "decrease": (
        "Functional {link} decreased with age.",
        "Older age was associated with lower {link}.",
        "Compared with younger adults, older adults showed reduced {link}.",
        "We found that {link} was negatively correlated with age.",
        "There was an age-related decline in {link}.",
    ),
    "increase": (
        "Functional {link} increased with age.",
        "Older age was associated with higher {link}.",
        "Compared with younger adults, older adults showed stronger {link}.",
        "We found that {link} was positively correlated with age.",
        "There was an age-related increase in {link}.",
    ),
    "null": (
        "Functional {link} did not change with age.",
        "Age was not associated with {link}.",
        "There was no significant effect of age on {link}.",
        "We found that {link} did not differ between younger and older adults.",
    ),
    "unspecified": (
        "Functional {link} changed with age.",
        "There was a significant effect of age on {link}.",
        "We found age-related differences in {link}.",
        "Older adults showed altered {link} compared with younger adults.",
    ),
}

# For each other measure: a title, then results in which {way} is the first word if it rises and the second if it falls.
OTHER_MEASURES: dict[Measure, tuple[str, tuple[tuple[str, str, str], ...]]] = {
    "gap_vs_age": (
        "Errors of brain age prediction from resting-state connectivity",
        (
            ("The brain age gap was {way} correlated with chronological age.", "positively", "negatively"),
            ("The predicted age difference {way} with chronological age.", "increased", "decreased"),
            (
                "The model {way} of older participants.",
                "underestimated the age of younger participants and overestimated the age",
                "overestimated the age of younger participants and underestimated the age",
            ),
        ),
    ),
    "mean_change": (
        "Following connectivity-based brain age over time",
        (
            ("Mean predicted brain age {way} from baseline to follow-up.", "increased", "decreased"),
            ("On average, predicted age {way} between the two visits.", "rose", "fell"),
            ("At the group level, brain age was {way} at follow-up than at baseline.", "higher", "lower"),
        ),
    ),
    "fingerprint": (
        "Functional connectome fingerprinting in adults",
        (
            ("Individuals were identified from their connectivity with accuracy well {way} chance.", "above", "below"),
            ("Within-subject similarity of connectivity was {way} than between-subject similarity.", "higher", "lower"),
            ("Connectomes were {way} similar within individuals than between individuals.", "more", "less"),
        ),
    ),
    "age_distance": (
        "The geometry of connectivity patterns across adulthood",
        (
            ("The distance between connectivity patterns {way} with age difference.", "increased", "decreased"),
            ("Participants closer in age had {way} similar connectivity patterns.", "more", "less"),
            (
                "Pairwise dissimilarity of connectomes was {way} correlated with the difference in age.",
                "positively",
                "negatively",
            ),
        ),
    ),
}

# Title, methods and result of studies whose subjects are not healthy adult humans.
OUT_OF_SCOPE = {
    "rodent": (
        "Resting-state {link} in the ageing rat",
        "We acquired resting-state fMRI in {n} healthy rats aged 3 to 24 months.",
        "Functional {link} decreased with age.",
    ),
    "patients": (
        "Resting-state {link} in Parkinson's disease",
        "We acquired resting-state fMRI in {n} patients with Parkinson's disease aged {low} to {high} years.",
        "Functional {link} decreased with age.",
    ),
    "children": (
        "Resting-state {link} from childhood to adolescence",
        "We acquired resting-state fMRI in {n} healthy children and adolescents aged 7 to 16 years.",
        "Functional {link} increased with age.",
    ),
}
BACKGROUNDS = (
    "Previous studies have shown that {link} decreases with age.",
    "It is well known that {link} declines with age.",
    "Earlier work has reported an age-related decrease in {link}.",
)
BACKGROUND_RESULT = "Stronger {link} was associated with better working memory."

# Title, methods and result of papers that bear on none of the questions.
IRRELEVANT = (
    (
        "Cortical thickness in the default mode network across adulthood",
        "We acquired structural MRI in {n} healthy adults aged {low} to {high} years.",
        "Cortical thickness in the default mode network decreased with age.",
    ),
    (
        "White matter microstructure of the frontoparietal network",
        "Diffusion tensor imaging was performed in {n} healthy adults aged {low} to {high} years.",
        "Fractional anisotropy declined with age in frontal tracts.",
    ),
    (
        "Caffeine and resting-state connectivity of the visual network",
        METHODS[0],
        "Connectivity within the visual network was lower after caffeine than after placebo.",
    ),
    (
        "Sleep quality and the salience network at rest",
        METHODS[1],
        "Poor sleep was associated with weaker connectivity within the salience network.",
    ),
    (
        "Hippocampal activation during route learning",
        "During task fMRI, {n} healthy adults aged {low} to {high} years learned routes through a maze.",
        "Activation of the hippocampus was greater for new routes than for familiar ones.",
    ),
    (
        "A cushion that reduces head motion in the scanner",
        METHODS[2],
        "The cushion reduced framewise displacement by a third.",
    ),
)
