"""Writes references.json: made-up ratings, and what outside packages make of them.

Run it in an environment of its own, with the packages below and an `Rscript` that has lme4 and gnm on the PATH.
"""

import json
import subprocess
from importlib.metadata import version
from itertools import combinations
from pathlib import Path

import choix
import numpy as np
import pandas as pd
import pingouin
import ppi_py
import statsmodels.api as sm
from irrCAC.raw import CAC
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower, normal_sample_size_one_tail
from statsmodels.stats.proportion import proportion_confint

chance = np.random.default_rng(0)


def r(code, table):
    script = f"d <- read.csv('stdin'); cat(format({{{code}}}, digits = 12))"
    done = subprocess.run(["Rscript", "-e", script], input=table.to_csv(), text=True, capture_output=True, check=True)
    return done.stdout.split()


def scores(items, raters, missing):
    """A row is an item, with one character per rater; "." is no rating."""
    seen = chance.normal(3, 1, (items, 1)) + np.linspace(-0.6, 0.6, raters) + chance.normal(0, 0.8, (items, raters))
    wide = pd.DataFrame(seen.round().clip(1, 5)).mask(chance.random(seen.shape) < missing).dropna(how="all")
    found = {"rows": " ".join("".join("." if np.isnan(v) else f"{v:.0f}" for v in row) for row in wide.to_numpy())}
    plain, weighted = (CAC(wide, weights, [1, 2, 3, 4, 5, 6], digits=12) for weights in ("identity", "quadratic"))
    for key, method in [("fleiss_kappa", plain.fleiss), ("gwet_ac1", plain.gwet), ("gwet_ac2", weighted.gwet)]:
        found[key] = {name: method()["est"][name] for name in ("coefficient_value", "se")}
    long = wide.dropna(thresh=2).reset_index(names="item").melt("item", var_name="rater").dropna()
    if missing:
        fit = "lme4::lmer(value ~ (1 | item) + (1 | rater), d)"
        item, rater, error = map(float, r(f"as.data.frame(lme4::VarCorr({fit}))$vcov", long))
        return found | {"lme4": {"icc": item / (item + rater + error), "icc_consistency": item / (item + error)}}
    pingouin.options["round"] = None
    icc = pingouin.intraclass_corr(long, "item", "rater", "value")["ICC"]
    return found | {
        "pingouin": {"icc_one_way": icc[0], "icc": icc[1], "icc_consistency": icc[2], "icc_average": icc[4]}
    }


def contests(ties, missing):
    """Each is a dialogue, a rater, two of four systems, and 0 if the first won, 1 if the second did, 2 for a tie."""
    rows = []
    for dialogue, quality in enumerate(chance.normal([0, 0.3, 0.5, 1], 1, (20, 4))):
        for rater, (a, b) in ((rater, pair) for rater in range(2) for pair in combinations(range(4), 2)):
            gap = quality[a] - quality[b] + chance.normal()
            if chance.random() >= missing:
                rows.append((dialogue, rater, a, b, 2 if abs(gap) < ties else int(gap < 0)))
    found = {"rows": " ".join("{:02}{}{}{}{}".format(*row) for row in rows)}
    if not ties:
        return found | {"choix": choix.ilsr_pairwise(4, [(b, a) if w else (a, b) for *_, a, b, w in rows], tol=1e-12)}
    # Davidson's model is log-linear, with a row for each outcome and a nuisance term for each contest.
    dialogue, _, a, b, winner = np.repeat(rows, 3, axis=0).T
    outcome, contest = np.arange(len(a)) % 3, np.arange(len(a)) // 3
    first, centre = np.array([1, 0, 0.5])[outcome, None], np.r_[np.eye(3), -np.ones((1, 3))]
    x = np.c_[first * centre[a] + (1 - first) * centre[b], outcome == 2]
    model = sm.GLM(outcome == winner, np.c_[x, np.eye(len(rows))[contest]], sm.families.Poisson())
    fit = model.fit(tol=1e-12, cov_type="cluster", cov_kwds={"groups": dialogue, "use_correction": False})
    table = pd.DataFrame(x, columns=[*"abct"]).assign(y=1 * (outcome == winner), contest=contest)
    gnm = r("coef(gnm::gnm(y ~ a + b + c + t, eliminate = factor(contest), family = poisson, data = d))", table)
    assert np.allclose([*map(float, gnm)], fit.params[:4], atol=1e-6)
    errors = np.sqrt(np.diag(centre @ fit.cov_params()[:3, :3] @ centre.T))
    return found | {"strengths": centre @ fit.params[:3], "tie_parameter": np.exp(fit.params[3]), "errors": errors}


def powered(slope):
    labels = chance.integers(1, 6, 100)
    judged = (slope * labels + chance.normal(0, 0.5, 100)).round(1)
    parts = labels[:40] * 1.0, judged[:40], judged[40:]
    found = {"value": ppi_py.ppi_mean_pointestimate(*parts)[0], "interval": np.ravel(ppi_py.ppi_mean_ci(*parts, 0.05))}
    return {"labels": labels[:40], "judged": judged, **found}


def needed(preference, alpha, power):
    spread = np.sqrt(preference * (1 - preference))
    return normal_sample_size_one_tail(preference - 0.5, power, alpha / 2, std_null=0.5, std_alternative=spread)


rates = [(0.55, 0.05, 0.8), (0.6, 0.05, 0.8), (0.7, 0.01, 0.9)]
p_values = [0.04, 0.001, 0.3, 0.011, 0.012, 0.04, 0.9]
plans = [(0.2, 0.05, 0.8), (0.5, 0.05, 0.9), (1.2, 0.05, 0.8), (0.3, 0.01, 0.95), (0.05, 0.05, 0.5)]
packages = ("irrCAC", "pingouin", "statsmodels", "choix", "ppi-python")
in_r = r("sapply(c('lme4', 'gnm'), function(p) as.character(packageVersion(p)))", pd.DataFrame({"x": [0]}))
references = {
    "packages": {name: version(name) for name in packages} | dict(zip(("lme4", "gnm"), in_r, strict=True)),
    "complete": scores(40, 4, 0),
    "uneven": scores(120, 8, 0.55),
    "no_ties": contests(0, 0.4),
    "ties": contests(0.5, 0),
    "uneven_ties": contests(0.5, 0.4),
    "ppi_py": [powered(slope) for slope in (0.9, 0.1, -0.5)],
    "holm": {"p": p_values, "corrected": multipletests(p_values, method="holm")[1]},
    "wilson": [[hits, 400, *proportion_confint(hits, 400, method="wilson")] for hits in (0, 12, 200, 400)],
    "power": [[size, alpha, power, TTestPower().solve_power(size, None, alpha, power)] for size, alpha, power in plans],
    "proportion_power": [[*asked, needed(*asked)] for asked in rates],
}
lines = (f"{json.dumps(key)}: {json.dumps(own, default=np.ndarray.tolist)}" for key, own in references.items())
Path(__file__).with_name("references.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
