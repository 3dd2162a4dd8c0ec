"""The word classes of the grammar. The longest phrase wins, and of two equally long the class listed first."""

import re


def any_of(phrases: str) -> str:
    """A pattern for any of the comma-separated patterns, long ones first.

    A space also matches a hyphen. A line may break at any space, or after a bar.
    """
    listed = sorted(" ".join(phrases.split()).replace("| ", "|").split(", "), key=len, reverse=True)
    return "(?:" + re.sub(r"(?<!\[) ", "[ -]", "|".join(listed)) + ")"


def words(phrases: str) -> re.Pattern[str]:
    """Matches any of the phrases as whole words, in lower-case text."""
    return re.compile(rf"\b{any_of(phrases)}(?!\w)")


PEOPLE = any_of("""
    adults?, participants?, subjects?, individuals?, people, persons, volunteers, groups?, cohorts?, controls?, ones,
    men, women, males, females, counterparts, peers, samples?, populations?, brains?, age groups?""")
_WELL = r"(?:(?:healthy|normal|cognitively (?:normal|healthy|intact|unimpaired)|typically developing) )?"
_OLDER = any_of("""
    increasing, increased, advancing, advanced, older, greater, higher, rising, growing, progressing, chronological,
    participants?'?s?'?, subjects?'?s?'?, healthy, normal, typical, normative, physiological, human, adult,
    brain(?= age?ing)""")
_MODIFIER = r"(?!-| (?:related|matched|associated|dependent|effects?|and \w+[ -]matched))"
_AGE = rf"(?:{_OLDER} ){{0,3}}(?:(?:gestational |postmenstrual |postnatal )?age|age?ing(?: process)?)\b{_MODIFIER}"
_PERIOD = any_of("""
    (?:adult |human |entire |whole )*life ?span, life course, adulthood, adolescence, childhood, infancy, youth,
    development(?! of), maturation, gestation, puberty, (?:first|second) (?:\\w+ )?(?:years?|months?) of life,
    age range, age span, developmental period""")
_EARLY = r"(?:the |this )?(?:(?:early|middle|late|later|young|typical|normal|healthy|adolescent|brain|child) ){0,2}"
_LIFE = rf"{_EARLY}(?:{_PERIOD}|birth|senescence|old age|middle age|midlife|children|adolescents|adults)"

# Age groups, ranked from the youngest. Whoever is called only "younger" or "older" is ranked among adults.
GROUPS = {
    0.0: words(rf"{_WELL}(?:fetuses|neonates|newborns)"),
    1.0: words(rf"{_WELL}(?:infants|toddlers), (?<=in )infancy"),
    1.5: words(r"(?:younger|youngest) (?:children|adolescents|youths?)"),
    2.0: words(rf"{_WELL}(?:young )?children(?: and adolescents)?, child group, (?<=in )childhood"),
    3.0: words(rf"{_WELL}(?:adolescents|teenagers|teens|youths), adolescent group, (?<=in )adolescence"),
    3.5: words(r"(?:older|oldest) (?:children|adolescents|youths?)"),
    4.0: words(rf"{_WELL}(?:young|younger|youngest)(?: {_WELL}(?:adult )?{PEOPLE})?"),
    4.5: words(rf"{_WELL}adults, adult group, (?<=in )adulthood"),
    5.0: words(rf"{_WELL}middle aged?(?: {_WELL}{PEOPLE})?"),
    6.0: words(rf"""
        {_WELL}(?:older|oldest(?: old)?|elderly|elders?|seniors?)(?: {_WELL}(?:adult )?{PEOPLE})?,
        {_WELL}(?:old|aged|age?ing) {_WELL}(?!brain|population){PEOPLE}, (?<=the )old, (?<=and )old, (?<=than )old,
        (?<=to )old"""),
}
FIRST_ADULT_RANK, ANY_ADULT_RANK, OLD_RANK = 4.0, 4.5, 6.0

PATIENTS = r"""
    patients?, diseases?, disorders?, syndromes?, dementias?, alzheimer\S*, parkinson\S*, huntington\S*, autis\w+,
    schizo\w+, psychos[ie]s, psychotic, bipolar, depression, depressed, epilep\w+, stroke, sclerosis, adhd, ptsd,
    cognitive(?:ly)? impair\w+, amci, amnestic, injur(?:y|ies), concussion, tumou?rs?, gliomas?, cancer, diabet\w+,
    hypertensi\w+, hiv, migraine\w*, chronic (?:\w+ )?pain, fibromyalgia, tinnitus, insomnia, apnea, addict\w+,
    (?:alcohol|cocaine|heroin|nicotine|drug) dependen\w+, alcoholi\w+, anorexia, obes\w+, blind(?:ness)? (?!design),
    deaf\w*, hearing loss, macular, neuropath\w+, neurodegenerat\w+, bulimia, addicts, abusers, amputees, lupus,
    ataxia, dystonia, tremor, infarcts?, (?:early|congenitally) blind, dyslexi\w+, stutter\w*, preterm,
    premature\w*, survivors, probands, lesions?, palsy, encephalopathy, delirium, cirrhosis, amblyopia, glaucoma,
    subjective cognitive decline, clinical groups?"""

CLASSES = {
    "NOT_AGE": words(r"""
        age (?:and \w+ |\w+ and \w+ )?matched, (?:brain|predicted|estimated|mental|bone|maternal|parental) age,
        (?:with )?(?:\w+er )?age (?:of|at) (?!the |\d|participants|subjects)\w+,
        (?:onset|mean|median|average|same|similar|comparable|school) age, years of age,
        age (?:prediction|estimation|appropriate|adjusted|corrected|independent|specific|ranges?),
        (?:predict|estimat|classif|decod)\w+ (?:of )?(?:\S+ )?age, (?:across|both|all) (?:the )?(?:\w+ )?age groups,
        (?:accelerated|premature|pathological|cognitive|successful|abnormal|atypical) (?:brain )?age?ing,
        (?:regardless|irrespective|independently) of age"""),
    "WITH_AGE": words(rf"""
        with {_AGE}, as an? (?:\w+ )?function of {_AGE}, with {_EARLY}(?:development|maturation|maturity)(?! of),
        (?:across|over|throughout|during|through|along) (?:the course of )?(?:{_EARLY}{_PERIOD}|{_AGE}),
        from {_LIFE} (?:to|into|through|until) {_LIFE}, between {_EARLY}{_PERIOD} and {_LIFE},
        from (?:young|early|middle) to {_LIFE}, from the \w+ to the \w+ decade,
        in (?:the )?(?:{_OLDER} )*age?ing(?: (?:brain|process))?(?! {PEOPLE}), in (?:old|older|advanced) age,
        in later? life, at (?:older|higher) ages,
        (?:until|into|up to) (?:{_LIFE}|the \w+ decade|(?:about |around )?age \d+),
        as (?:age|\w+) (?:age[sd]?|(?:gr[eo]w|g[eo]t) older|grow|develop|matured?), as age (?:increas|advanc)\w+,
        (?:per|each|with each) (?:year|decade)(?: of (?:age|life))?,
        (?:during|over|across|in) the (?:first|second|third) (?:\w+ ){{0,2}}(?:years?|months|decades?|trimester),
        (?:from|between) (?:the )?ages? (?:of )?\d+ (?:to|and) \d+(?: years)?, after (?:the )?age (?:of )?\d+,
        (?:from|between) \d+ (?:\w+ )?(?:to|and) \d+ (?:years|months|weeks) (?:of age|old)"""),
    "OVER_TIME": words(r"""
        over time, longitudinal(?:ly)?, (?:over|during|at|across) (?:the |a )?(?:\S+ years? )?follow up(?: period)?,
        over (?:the |a )?(?:\S+ )years?(?: (?:period|interval))?, from baseline to follow up,
        (?:between|across|over) (?:the )?(?:two |three )?(?:time ?points|waves|visits)"""),
    "AGE_RELATED": words(r"""
        age(?:ing|d)? (?:related|associated|dependent|linked|driven), aging (?:related|associated|dependent|induced),
        developmental(?:ly)?, maturational, age (?:group )?(?=differences|changes|declines?|decreases|increases)"""),
    "AGE_EFFECT": words(rf"""
        (?:main )?(?:effects?|influences?|impacts?) of {_AGE}(?: group)?, age?(?:ing)? (?:related )?effects?,
        (?:age|developmental) (?:effects?|associations?|correlations?|trends?|slopes?),
        age(?= ha[ds] (?:\w+ ){{1,4}}(?:effects?|influence))"""),
    "YOUTH": words("(?:younger|lower|decreasing) age"),
    "AGE": words(rf"{_AGE}(?: groups?)?, (?:typical |brain )?(?:development|maturation)(?= (?:was|is) )"),
    "INTERACTION": words(r"""
        (?!\w+ed |groups )\w+ (?:by|x|\u00d7) age, age (?:by|x|\u00d7) \w+, \w+ ?[*\u00d7] ?\w+, interaction effects?,
        moderat(?:ed|es|ing|ion), interact(?:ed|ive), interactions? (?:between|of|with) (?:\w+ and )?age,
        age interactions?, mediat\w+"""),
    "IN_TURN": words("respectively, former, latter(?! network)"),
    "EVENT": words("after, following, before, prior to, post"),
    "EXCEPT": words("except(?: for| in)?, with the exception of, apart from"),
    "HEALTHY": words(rf"""
        (?:(?:healthy|normal|typical|neurotypical|typically developing|matched) )*(?:controls|control {PEOPLE}),
        (?:healthy|neurotypical|typically developing|cognitively (?:normal|healthy|unimpaired))(?: {PEOPLE})?,
        (?:both|all|across(?: (?:both|all))?(?: the)?) (?:\w+ )?(?:groups|participants|subjects),
        (?:regardless|irrespective|independent) of (?:groups?|diagnosis)"""),
    "SEX": words("men, women, (?:fe)?males?(?! sex), boys, girls"),
    "PATIENT": words(PATIENTS),
    "FACTOR": words(r"""
        apoe\S*, \S*carriers?, genotypes?, alleles?, amyloid\S*, tau, risk, family history, expos\w+, smok\w+,
        users, training, trained, interventions?, treatments?, therapy, exercise, stimulation, placebo, drugs?,
        fitness, physical activity, education\w*, musicians, meditat\w+, bilinguals?, athletes, deprivation,
        maltreat\w+, adversity, stress, socioeconomic, hormon\w+, testosterone, blood pressure, body mass,
        (?:head )?motion, (?:sex|gender|individual) differences?, (?<!age )group differences in, accelerat\w+,
        steeper, covariates?, regressors?, confound\w*, sleep\w*, abnormal\w*, atypical\w*, aberrant, duration,
        severity, symptom\w*"""),
    "BEHAVIOUR": words(r"""
        (?:working |episodic |verbal )?memory, cogniti(?:on|ve), perform\w+, scores?, behaviou?r\w*, abilit\w+, speed,
        executive function\w*, intelligence, iq, accuracy, (?:reaction|response) times?, skills?, learning, fluency,
        recall, anxiety, mood, impulsivity, traits?, gait, balance, poorer, worse, better, slower, deficits?"""),
    "MEASURE": words(r"""
        volum\w+, thickness, thinning, atrophy, (?:gr[ae]y|white) matter, anisotropy, diffusivity, tracts?,
        myelin\w*,
        (?:structural|anatomical|effective|dynamic|time varying|metabolic|causal|directed)
            (?!and )(?:\w+ ){0,2}connect\w+, structural\w*, structure function\w*(?: coupling)?,
        (?:de|co )?activations?, activity, responses?, recruitment, amplitudes?, f?alff, reho, homogeneity,
        variability, variance, entropy, complexity, power, flexibility, efficiency, modularity, (?:de)?segregat\w+,
        integration, centrality, clustering, path lengths?, small world\w*, participation, topolog\w+, hubness,
        gradients?, density, dwell, transitions?, dynamics, dynamic, states, (?:de)?differentiation,
        distinctiveness, specificity, selectivity, laterali[sz]\w+, laterality, asymmetr\w+, similarity,
        reliability, stability, heritability, perfusion, blood flow, metabolism, binding, uptake, concentrations?,
        (?:neuro|cerebro)?vascular(?: coupling)?, spatial extent, (?<!effect )size, number, proportion, occupancy,
        controllability, metastability, dimensionality, betweenness"""),
    "TASK": words(r"""
        tasks?(?! (?:free|negative|positive|independent)), encoding, retrieval, stimul(?:i|us), trials?, faces,
        movie\w*, viewing, conditions?, eeg, meg, f?nirs, (?:alpha|beta|theta|gamma|delta) band,
        psychophysiological"""),
    "REST": words("""
        (?:at|during|in) (?:the )?rest(?:ing state)?(?! of), rest(?:ing)? state, resting, task free, intrinsic"""),
    "ANTI": words(r"""
        anti ?correlat(?:ions?|ed), anti ?coupling, antagonism,
        (?:negative|inverse) (?:(?:resting state|functional|intrinsic) )*(?:connectivity|connections|coupling)"""),
    "WEAK_FC": words(r"""
        (?:network|system) (?:desegregation|dedifferentiation), less segregated,
        hypo ?connect\w+, disconnect\w+, de ?coupl\w+, less (?:\w+ ){0,2}(?:connected|coupled|synchroni[sz]ed)"""),
    "STRONG_FC": words(r"hyper ?connect\w+, more (?:\w+ ){0,2}(?:connected|coupled|synchroni[sz]ed), more segregated"),
    "FC": words(r"""
        (?:positive )?(?:functional (?:network )?)?connectivit(?:y|ies)(?: (?:strengths?|values?|patterns?|density))?,
        connections?(?: strengths?)?, edges, couplings?, coherence, synchron(?:y|i[sz]ation), (?:rs|i|r|s)fc,
        (?:functional|temporal|resting state|signal|bold|interregional|f?c?mri) correlations?,
        correlation strengths?, functional (?:interactions?|communication|links?),
        (?:network|functional) integrity, connectedness, (?:network|system) segregation,
        segregation (?:of|between) (?:the )?(?:(?:large scale|functional|brain|cortical) )*(?:networks|systems)"""),
    "HOMOTOPIC": words("(?:voxel mirrored )?homotop(?:ic|y), (?:inter|cross) ?hemispheric"),
    "INSIDE": words("within (?:network|system|module)s?, intra ?(?:network|system|modular|module), within-, intra-"),
    "ACROSS": words("""
        (?:between|cross) (?:network|system|module)s?, inter ?(?:network|system|modular|module), between-"""),
    "GLOBAL": words("""
        whole brain, brain wide, global(?:ly)?, widespread,
        (?:throughout|across) the (?:whole |entire )?(?:brain|cortex), (?:long|short) (?:range|distance),
        (?:long|short)-(?= (?:and|or) ), distant"""),
    "THOSE": words(r"""
        (?:this|that|these|those|both|the same|the two|the latter|the(?= network\b)) (?:\w+ )?(?:network|region|
            system|area|circuit|connection)s?"""),
    "CURVE": words(r"""
        non ?linear(?:ly)?, non ?monotonic\w*, quadratic(?:ally)?, cubic, curvilinear,
        (?:inverted |inverse )?u shaped?, inverted u, peak(?:ed|s|ing), biphasic,
        (?:increas|decreas)\w+ (?:and|or) (?:then )?(?:increas|decreas)\w+(?= (?:in|of|with|(?:\w+ )?connect)),
        (?:positive|negative)(?:ly)? and (?:positive|negative)(?:ly)?, (?:higher|lower) and (?:higher|lower)"""),
    "DOWN": words(r"""
        decreas\w+, declin(?!er)\w+, reduc\w+, lower(?:ed)?, lowest, weak(?:er|en\w*), diminish\w+, attenuat\w+,
        loss(?:es)?, los[et], less(?! consistent| extent), lesser(?! extent| degree), smaller(?! subset| set),
        fell, falls?, drop(?:s|ped)?, decrements?, deteriorat\w+, degrad\w+, breakdown, wan(?:e[sd]|ing),
        (?:more|increasingly) negative, less positive, (?:\w+ )?from positive (?:\w+ ){0,3}to negative"""),
    "UP": words(r"""
        increas\w+, higher, highest, greater, stronger, strengthen\w*, enhanc\w+, elevat\w+, heightened, larger,
        rose, augment\w+, intensif\w+, ris(?:es?|ing), gr[eo]ws?, growth(?! (?:curve|model|chart)\w*), gains?,
        more(?= (?:functional |(?:inter|between) network )?connectivity), less negative, more positive,
        (?:\w+ )?from negative (?:\w+ ){0,3}to positive, increasingly (?:strong|stronger|positive)"""),
    "STABLE": words("""
        stable, preserv(?:ed|ation), unchanged, unaffected, unaltered, spared, maintained, constant, invariant,
        similar(?! age related), comparable, equivalent, intact, unrelated, uncorrelated, (?<=was )independent,
        (?<=were )independent"""),
    "CHANGE": words(r"""
        chang(?:e[sd]?|ing), alter(?:ed|s|ations?), differ(?:s|ed|ences?)?,
        different(?! \S* ?(?:network|system|region|area)), var(?:y|ie[sd]|iations?), disrupt\w+, affect(?:ed|s),
        modulat(?:ed|es), influenced, reorgani[sz]\w+, impaired, compromised, sensitive, vulnerable"""),
    "NEGATIVE": words("negative(?:ly)?, inverse(?:ly)?"),
    "POSITIVE": words("positive(?:ly)?"),
    "LINK": words(r"""
        associat(?:ed|ions?)(?! (?:cort|network|area|region|system)), correlat(?:e[sd]?|ions?|ing),
        relat(?:e[sd]|ion(?:ship)?s?), linked, predict(?:s|ed|ive|ors?)?, covar(?:y|ie[sd]), depend(?:s|ed),
        accompanied, proportional, characteri[sz]ed, marked(?= by), explain\w*, account\w*, contribut\w+,
        underl\w+, leads?, led, result(?:s|ed)(?= in\b)"""),
    "NOT": words(r"""
        no, not(?! only), neither, nor, none, never, \w+n't, without, absen(?:t|ce), lack\w*, fail\w+,
        non ?significant, little"""),
    "THAN": words("""
        than, (?:as |when )?compared (?:to|with), relative to, in (?:comparison|contrast) (?:to|with), versus, vs,
        with respect to"""),
    "BUT": words("""
        but(?! also), whereas, while, whilst, although, though, yet, however, conversely, (?:in|by) contrast,
        despite, on the other hand"""),
    "AND": words(r"""
        and, or, as well as, but also, along with, together with, coupled with, and also,
        alongside, as did, (?<=,\s)followed by"""),
    "BETWEEN": words("between, among(?:st)?, linking, connecting"),
    "WITHIN": words("within, inside, intra"),
    "WITH": words("with, to"),
    "OF": words("of, from"),
    "IN": words("in, for, across, at, on, involving, throughout"),
    "NAMELY": words(r"""
        including, includ(?:es?|ed), encompassing, comprising, (?:consist|compos|compris)\w+ of, spanning, such as,
        namely, e\.g, i\.e, especially, particularly, specifically, notably, mainly, primarily, predominantly,
        (?<=,\s)most (?:evident|pronounced|prominent|marked), in particular, that included?, (?<=,\s)that is(?=,)"""),
    "THAT": words(r"(?:is|was|f(?:ou|i)nd|(?:show|reveal|indicat|demonstrat|observ|confirm|suggest)\w*) that"),
    "VERB": words(r"""
        (?:show|exhibit|display|present|reveal)(?:s|ed|ing|n)?, demonstrat\w+, ha(?:d|s|ve|ving), was, were, is,
        are, did, do(?:es)?, (?:was |were |is |are )?(?:found|observed|seen|detected|identified|evident|noted),
        finds?, bec[ao]mes?, remain(?:s|ed)?, follow(?:s|ed), occur\w*, emerged, appear\w*, located,
        exist(?:s|ed)?, (?:was|were) present, underwent, tend\w* to, indicat\w+, confirm\w*, evidenced,
        manifest\w*, express(?:ed|es), yield\w+, uncover\w+, entail\w+, involve[sd]?, replicated?, suggests?,
        concentrated, locali[sz]ed, lay, (?<=this )was accompanied by,
        (?:(?<=effects )|(?<=changes )|(?<=differences )|(?<=adults ))(?:were|are) characteri[sz]ed by"""),
    "FILLER": words(r"""
        the, an?, that, those, both, also, not only, only, we, our, their, its, there, by, as, be, been, all, most,
        more, each, (?!early|lonely|family|daily)\w{3,}ly, different(?= \S* ?(?:network|system|region|area)),
        higher (?:level|cognitive), anterior, posterior, left, right, bilateral, dorsal, ventral, medial, lateral,
        [b-e], etc, certain, mapping, maps?, interregional, head, extra, large, part of, focal, regional, driven,
        (?:confined|restricted|limited) to, predominated, thereafter, putative, primary, significant, functional,
        brain, neural, mean, average, overall, linear, strong(?:est)?, marked, robust, pronounced, prominent,
        greatest, largest, progressive, general, specific, selective, consistent, substantial, steady, gradual,
        modest, small, slight, extensive, several, multiple, many, some, various, key, major, main, core,
        strengths?, patterns?, levels?, degree, magnitude, measures?, values?, results?, findings?, analys[ie]s,
        data, evidence, stud(?:y|ies), majority of, conclusions?, in (?:sum|summary|conclusion), taken together,
        in (?:both )?(?:men and women|women and men|males and females|sexes), furthermore, moreover, further,
        in addition, additional, here, first, second, third, thus, then, seed based, f?mri, rs, trajector(?:y|ies),
        effects?, \d[\d.]*, i{1,3}, two, three, four, other, distinct, large scale, these, (?:a |large )number of,
        set of, range of, it, they, clusters?, pairs?, voxel wise, roi, higher order, canonical, trends?, manner,
        fashion, even, again, already, being, local, rest of, this(?= (?:\w+ )?connect), instead, likewise,
        together, five, six, seven, eight, nine, ten, one, out of, subsets?, datasets?, samples?, cohorts?,
        cross sectional, regressions?, models?, model+ing, mixed effects?, independent components?, seed to voxel,
        roi to roi, edge level, examined, studied, tested, investigated, expected, well known, monotonic, reliable,
        notable, striking, considerable, profound, dramatic, rapid, steep(?:est)?, fastest, continuous, protracted,
        normative, subtle, moderate(?! \w+ing), widely distributed, distributed, diffuse, total, entire, numerous,
        known, so called, belonging to, (?:susceptible|prone) to, effect sizes?, majority, less consistent,
        to a lesser (?:extent|degree), contralateral, ipsilateral, superior, inferior, hemispheres?, respective,
        corresponding, individual, such that, where, estimates,
        metrics?, human,
        whole brain (?:\w+ ){0,2}(?:analys[ie]s|regressions?|approach)"""),
}
