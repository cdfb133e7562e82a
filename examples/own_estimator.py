"""Any scikit-learn classifier as a learner for SRM++, with or without settings that cost bits."""

from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.datasets import make_gaussian_quantiles
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from dsl import Language, learner
from mdl import SRMPlusPlusClassifier, load

bayes = learner(GaussianNB(), name="bayes")


@learner
def quadratic(shrinkage: float):
    return QuadraticDiscriminantAnalysis(reg_param=shrinkage)


# `learner` has six alternatives, so two more leave its choice at three bits.
grammar = (
    Language.load("learners").text
    + """
%extend learner: "bayes"                       -> bayes
               | "quadratic" "(" shrinkage ")" -> quadratic
shrinkage: "0.01" | "0.5"
"""
)
language = Language(grammar, [bayes, quadratic], "more learners")

if __name__ == "__main__":
    X, y = make_gaussian_quantiles(n_samples=300, n_features=3, n_classes=2, random_state=0)
    model = SRMPlusPlusClassifier(language, max_length=6).fit(X, y)
    print(model)

    # The file has the reference rows and the primitives' names, but no code and no fitted estimator.
    with TemporaryDirectory() as folder:
        model.save(Path(folder) / "model.json")
        again = load(Path(folder) / "model.json", primitives=[bayes, quadratic])
    assert (again.predict(X) == model.predict(X)).all()
