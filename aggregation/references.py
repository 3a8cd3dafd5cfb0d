"""The works that methods and measures cite. A field that could not be confirmed is left out."""

from dataclasses import dataclass

_VENUE_FIELDS = {"inproceedings": "booktitle", "article": "journal", "misc": "howpublished"}
_NIPS = "Advances in Neural Information Processing Systems"
_OTHERS = "others"


@dataclass(frozen=True)
class Reference:
    key: str
    # As BibTeX has them: "Last, First and Last, First".
    authors: str
    # Braces keep capitals.
    title: str
    venue: str
    year: int
    kind: str = "inproceedings"
    doi: str = ""

    @property
    def citation(self) -> str:
        """Such as "Dawid and Skene, 1979"."""
        names = [author.partition(",")[0] for author in self.authors.split(" and ")]
        is_few = len(names) <= 2 and _OTHERS not in names
        return f"{' and '.join(names) if is_few else f'{names[0]} et al.'}, {self.year}"

    @property
    def bibtex(self) -> str:
        fields = {
            "author": self.authors,
            "title": self.title,
            _VENUE_FIELDS[self.kind]: self.venue,
            "year": self.year,
            "doi": self.doi,
        }
        lines = [f"  {name} = {{{value}}}," for name, value in fields.items() if value]
        return "\n".join([f"@{self.kind}{{{self.key},", *lines, "}"])


DLA = Reference(
    "wallace2022debiased",
    "Wallace, S. and Cai, Tianyuan and Le, Brendan and Leiva, Luis A.",
    "Debiased Label Aggregation for Subjective Crowdsourcing Tasks",
    "CHI Conference on Human Factors in Computing Systems Extended Abstracts",
    2022,
    doi="10.1145/3491101.3519614",
)
CONFIRMATION_BIAS = Reference(
    "gemalmaz2021accounting",
    "Gemalmaz, Meric Altug and Yin, Ming",
    "Accounting for Confirmation Bias in Crowdsourced Label Aggregation",
    "International Joint Conference on Artificial Intelligence",
    2021,
    doi="10.24963/ijcai.2021/238",
)
DAWID_SKENE = Reference(
    "dawid1979maximum",
    "Dawid, A. P. and Skene, A. M.",
    "Maximum Likelihood Estimation of Observer Error-Rates Using the {EM} Algorithm",
    "Applied Statistics",
    1979,
    "article",
    "10.2307/2346806",
)
GLAD = Reference(
    "whitehill2009whose",
    "Whitehill, J. and Ruvolo, P. and Wu, T. and Bergsma, J. and Movellan, J.",
    "Whose Vote Should Count More: Optimal Integration of Labels from Labelers of Unknown "
    "Expertise",
    _NIPS,
    2009,
)
MACE = Reference(
    "hovy2013learning",
    "Hovy, Dirk and Berg-Kirkpatrick, Taylor and Vaswani, Ashish and Hovy, Eduard",
    "Learning Whom to Trust with {MACE}",
    "Proceedings of the 2013 Conference of the North American Chapter of the Association for "
    "Computational Linguistics: Human Language Technologies",
    2013,
)
ZENCROWD = Reference(
    "demartini2012zencrowd",
    r"Demartini, Gianluca and Difallah, Djellel Eddine and Cudr{\'e}-Mauroux, Philippe",
    "{ZenCrowd}: Leveraging Probabilistic Reasoning and Crowdsourcing Techniques for Large-Scale "
    "Entity Linking",
    "Proceedings of the 21st International Conference on World Wide Web",
    2012,
)
MULTI = Reference(
    "welinder2010multidimensional",
    "Welinder, P. and Branson, S. and Belongie, S. and Perona, P.",
    "The Multidimensional Wisdom of Crowds",
    _NIPS,
    2010,
)
VI_BP = Reference(
    "liu2012variational",
    "Liu, Qiang and Peng, Jian and Ihler, Alexander T.",
    "Variational Inference for Crowdsourcing",
    _NIPS,
    2012,
)
MINIMAX = Reference(
    "zhou2012learning",
    "Zhou, Dengyong and Platt, John C. and Basu, Sumit and Mao, Yi",
    "Learning from the Wisdom of Crowds by Minimax Entropy",
    _NIPS,
    2012,
)
REGULARIZED_MINIMAX = Reference(
    "zhou2015regularized",
    f"Zhou, Dengyong and {_OTHERS}",
    "Regularized Minimax Conditional Entropy for Crowdsourcing",
    "arXiv:1503.07240",
    2015,
    "misc",
)
CBCC = Reference(
    "venanzi2014community",
    "Venanzi, Matteo and Guiver, John and Kazai, Gabriella and Kohli, Pushmeet and Shokouhi, Milad",
    "Community-Based {Bayesian} Aggregation Models for Crowdsourcing",
    "Proceedings of the 23rd International Conference on World Wide Web",
    2014,
    doi="10.1145/2566486.2567989",
)
EBCC = Reference(
    "li2019exploiting",
    "Li, Yuan and Rubinstein, Benjamin and Cohn, Trevor",
    "Exploiting Worker Correlation for Label Aggregation in Crowdsourcing",
    "International Conference on Machine Learning",
    2019,
)
GRADED_RESPONSE = Reference(
    "samejima1969estimation",
    "Samejima, F.",
    "Estimation of Latent Ability Using a Response Pattern of Graded Scores",
    "Psychometrika Monograph Supplement",
    1969,
    "article",
)
ALPHA = Reference(
    "krippendorff2011computing",
    "Krippendorff, Klaus",
    "Computing {Krippendorff's} Alpha-Reliability",
    "Annenberg School for Communication, University of Pennsylvania",
    2011,
    "misc",
)
ALTERNATIVE_ANNOTATOR_TEST = Reference(
    "calderon2025alternative",
    "Calderon, Nitay and Reichart, Roi and Dror, Rotem",
    "The Alternative Annotator Test for {LLM}-as-a-Judge: How to Statistically Justify Replacing "
    "Human Annotators with {LLMs}",
    "Proceedings of the 63rd Annual Meeting of the Association for Computational Linguistics",
    2025,
    doi="10.18653/v1/2025.acl-long.782",
)
