import csv

import pytest

STUDIES = ["mrmc_vandyke", "mrmc_franken", "mrmc_viper", "mrmc_sim_full_size"]


def same(ours, theirs):
    assert ours == (
        None if theirs in (None, [None, None]) else pytest.approx(theirs, rel=1e-7, abs=1e-12)
    )


@pytest.mark.parametrize("method", ["ustat", "mle"])
@pytest.mark.parametrize("study", STUDIES)
def test_u_statistic_matches_imrmc(evaluate, statistics, expected, study, method):
    (ours,) = evaluate("readers", statistics / study / "ratings.csv", "--method", method)[
        "findings"
    ]
    theirs = expected(study)[f"imrmc_{method}"]
    for arm, other in zip(ours["arms"], theirs["arms"], strict=True):
        assert arm["arm"] == other["arm"]
        for name in ("auc", "variance", "df", "ci"):
            same(arm[name], other[name.removesuffix("iance")])
    for name in ("estimate", "variance", "df", "ci", "p"):
        same(ours["difference"][name], theirs["diff"][name.removesuffix("iance")])
    readers = {(arm["arm"], one["reader"]): one for arm in ours["arms"] for one in arm["readers"]}
    for other in expected(study)["per_reader"]:
        one = readers[other["arm"], other["reader"]]
        same([one["auc"], one["variance"]], [other["auc"], other["var_ustat"]])


@pytest.mark.parametrize("study", STUDIES)
def test_orh_matches_mrmcaov(evaluate, statistics, expected, study):
    for key, theirs in expected(study).items():
        if key.startswith("orh_") and not key.endswith("informational"):
            options = ["--method", "orh", "--covariance", key.removeprefix("orh_")]
            (ours,) = evaluate("readers", statistics / study / "ratings.csv", *options)["findings"]
            for arm, other in zip(ours["arms"], theirs["arms"], strict=True):
                same([arm["auc"], arm["variance"] ** 0.5], [other["auc"], other["se"]])
                same([arm["df"], *arm["ci"]], [other["df"], *other["ci"]])
            for name in ("estimate", "variance", "df", "ci", "p"):
                same(ours["difference"][name], theirs["diff"][name.removesuffix("iance")])
        elif key.startswith("orh_"):
            (ours,) = evaluate("readers", statistics / study / "ratings.csv", "--method", "orh")[
                "findings"
            ]
            same(ours["difference"]["estimate"], theirs["diff"]["estimate"])


def test_a_negative_variance_is_explained_and_still_gets_a_verdict(evaluate, statistics, expected):
    (ours,) = evaluate("readers", statistics / "mrmc_franken" / "ratings.csv")["findings"]
    assert "negative" in ours["reason"]
    same(ours["difference"]["fallback"]["ci"], expected("mrmc_franken")["imrmc_mle"]["diff"]["ci"])
    assert ours["difference"]["verdicts"] == ["non-inferior"]


def test_imrmc_files_are_read_and_written(evaluate, statistics, expected, tmp_path):
    (ours,) = evaluate("readers", statistics / "imrmc_format" / "vandyke.imrmc")["findings"]
    same(ours["difference"]["p"], expected("mrmc_vandyke")["imrmc_ustat"]["diff"]["p"])
    for source in ("imrmc_format/fda_input.imrmc", "mrmc_viper/ratings.csv"):
        first = evaluate("readers", statistics / source, "--imrmc", tmp_path / "copy.imrmc")
        assert evaluate("readers", tmp_path / "copy.imrmc") == first
    assert (tmp_path / "copy.imrmc").read_text().startswith("N0: 320\nN1: 115\nNR: 20\nNM: 2\n")


@pytest.mark.parametrize("separator", [";", "\t"])
def test_an_imrmc_file_saved_by_a_spreadsheet_is_the_same(
    evaluate, statistics, tmp_path, separator
):
    clean = statistics / "imrmc_format" / "vandyke.imrmc"
    text = clean.read_text().replace("DATA:", "DATA:,,,").replace("truth,1\n", "truth,1E+00\n")
    (saved := tmp_path / "saved.imrmc").write_text(text.replace(",", separator))
    assert evaluate("readers", saved) == evaluate("readers", clean)


def test_power_matches_rjafroc(evaluate, statistics, expected):
    for row in expected("mrmc_power")["computed"]:
        pilot = statistics / f"mrmc_{row['pilot']}" / "ratings.csv"
        options = [f"--{name}={row[name]}" for name in ("readers", "cases", "effect", "alpha")]
        (ours,) = evaluate("size", pilot, *options)["findings"]
        (design,) = ours["designs"]
        same([design["power"], design["ncp"], design["df"]], [row["power"], row["ncp"], row["df2"]])
        same(ours["components"], {name: row[name] for name in ours["components"]})


def test_sizing_finds_the_fewest_cases(evaluate, statistics, tmp_path):
    pilot = statistics / "mrmc_franken" / "ratings.csv"
    (ours,) = evaluate("size", pilot, "--readers", 6, "--out", tmp_path)["findings"]
    assert ours["designs"][0]["cases"] == 121
    assert "Power by size" in (tmp_path / "report.html").read_text()


def test_delong_matches_proc(evaluate, statistics, expected, table):
    source, theirs = statistics / "delong_asah" / "scores.csv", expected("delong_asah")["computed"]
    for ours in evaluate("model", source)["findings"]:
        test, other = ours["test"], theirs["single"][ours["finding"]]
        same([test["auc"]["estimate"], test["auc_variance"]], [other["auc"], other["var"]])
        same(test["auc"]["ci"], other["ci"])
    rows = list(csv.DictReader(source.read_text().splitlines()))
    for pair, other in theirs["paired"].items():
        first, second = (
            table(
                "case,truth,score", [(r["case"], r["truth"], r[name]) for r in rows], f"{name}.csv"
            )
            for name in pair.split("_vs_")
        )
        (ours,) = evaluate("model", first, "--rival", second)["findings"]
        same([ours["rival"]["p"], *ours["rival"]["ci"]], [other["p"], *other["ci"]])


@pytest.mark.parametrize("name", ["meta_auditc", "meta_dementia"])
def test_pooling_matches_glmmadaptive(evaluate, statistics, expected, name):
    ours = evaluate("pool", statistics / name / "studies.csv")
    others = expected(name)["computed"]
    theirs = others["glmm_agq7"]
    for rate in ("sensitivity", "specificity"):
        assert ours[rate]["estimate"] == pytest.approx(theirs[rate[:4]], abs=1e-3)
        assert ours[rate]["ci"] == pytest.approx(theirs[f"{rate[:4]}_ci"], abs=1e-3)
        assert ours["heterogeneity"][rate]["tau2"] == pytest.approx(
            theirs[f"tau2_{rate[:4]}"], rel=0.02
        )
        same(
            ours["heterogeneity"][rate]["i2"], others["i2_logit_cc_single"][rate[:4]]["I2_percent"]
        )
    assert ours["positive_likelihood_ratio"]["estimate"] == pytest.approx(
        theirs["lr_pos"], rel=1e-3
    )
    assert ours["negative_likelihood_ratio"]["estimate"] == pytest.approx(
        theirs["lr_neg"], abs=1e-3
    )
    assert ours["sroc_auc"] == pytest.approx(theirs["sroc_auc"], abs=1e-3)
    assert ours["log_likelihood"] == pytest.approx(theirs["loglik"], abs=1e-3)
    same(ours["deeks_p"], others["deeks_cc_single"]["p"])
