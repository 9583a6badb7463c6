"""Trees from shuffled levels, spellings and naming schemes are read as they were built, or are a question."""

import random
import shlex
from itertools import product
from pathlib import PurePosixPath

import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from fld.samples.groups import has_subjects
from fld.samples.names import material_name
from fld.samples.questions import Question
from tests.samples.trees import build, read

SEEDS = 150
CLASSES = [("live", "fake"), ("Lives", "Spoofs"), ("Bona Fide", "ATTACK"), ("real", "spoof"), ("good", "bad")]
CLASSES += [("0_live", "1_fake"), ("live_images", "fake_images"), ("original", "Fake")]
SPLITS = [None, ("train", "test"), ("Training", "eval"), ("train_set", "TestSet"), ("train", "holdout")]
SENSORS = [None, None, ("GreenBit", "Cross_Match"), ("Futronic", "Secugen"), ("GreenBit", "Futronic")]
MATERIALS = [None, ("Latex", "Wood Glue"), ("Jelly", "Mix1"), ("gelatine", "Putty")]
NAMES = ["alice", "bob", "carol", "dave", "erin", "frank", "grace", "heidi", "ivan", "judy"]
IDS = ["{n}", "{n:03}", "s{n:02}", "finger{n:02}", "User {n}", "{name}", "AB{n}"]
FILES = ["{id}_{take}.png", "{id}_{take}.png", "img_{take}.bmp", "{take}.tif", "2024010{take}_scan.png"]
FILES += ["2024010{take}_{id}_1.png", "{hand}_{id}_{take}.png"]


def random_tree(seed):
    """Each image's path and facts, and what each folder name means."""
    choose = random.Random(seed)
    classes, splits, sensors, materials, ids, files = map(
        choose.choice, (CLASSES, SPLITS, SENSORS, MATERIALS, IDS, FILES)
    )
    optional = {"split": splits, "sensor": sensors, "subject": choose.random() < 0.6, "session": choose.random() < 0.2}
    levels = ["class", *(level for level, is_used in optional.items() if is_used)]
    choose.shuffle(levels)
    levels.insert(choose.randint(levels.index("class") + 1, len(levels)), "material")
    wrapper = choose.choice([[], [], ["data"], ["My Prints (v2)"]])

    rows, meanings = [], {}
    for n, is_spoof, sensor, take in product(range(1, 11), (0, 1), range(2 if sensors else 1), (1, 2)):
        subject, is_test = ids.format(n=n, name=NAMES[n - 1]), n > 5
        folders = {
            "class": (classes[is_spoof], ["live", "spoof"][is_spoof]),
            "split": splits and (splits[is_test], ["train", "test"][is_test]),
            "sensor": sensors and (sensors[sensor], "sensor"),
            "subject": (subject, "subject"),
            "session": (f"session{take}", "ignore"),
            "material": materials and is_spoof and (materials[take - 1], "material"),
        }
        used = [folders[level] for level in levels if folders[level]]
        meanings |= dict(used) | dict.fromkeys(wrapper, "ignore")
        is_named = "subject" in levels or "{id}" in files
        name = files.format(id=subject, take=take, hand=["left", "right"][take - 1])
        if not is_named:
            name = name.replace(".", f"-{n}.")
        rows.append(
            {
                "path": "/".join([*wrapper, *(folder for folder, _ in used), name]),
                "is_bonafide": not is_spoof,
                "split": folders["split"][1] if splits else "",
                "sensor": sensors[sensor].replace("_", "") if sensors else "",
                "attack_type": material_name(materials[take - 1] if materials else "") if is_spoof else "",
                "subject": subject if is_named else "",
            }
        )
    return pd.DataFrame(rows).set_index("path").sort_index(), meanings


def true_answer(question, built, meanings):
    for reading, typed in question.answers.items():
        (override,) = OverridesParser.create().parse_overrides(shlex.split(typed))
        key, value = override.key_or_group.rpartition(".")[2], override.value()
        if key == "subject_pattern":
            path = next(path for path in built.index if f" {path} is" in str(question))
            if reading == (f"'{built.subject[path]}'" if built.subject[path] else "unknown"):
                return typed
            continue
        folders = {folder for path in built.index for folder in PurePosixPath("/", path).parents[:-1]}
        if any(meanings[folder.name] == key for folder in folders if folder.match(value[-1])):
            return typed
    return None


def same_groups(first, second):
    return first.factorize()[0].tolist() == second.factorize()[0].tolist()


def test_any_tree_is_read_as_built_once_its_questions_are_answered(tmp_path):
    unasked = 0
    for seed in range(SEEDS):
        built, meanings = random_tree(seed)
        root, answers, found = build(tmp_path / str(seed), built.index), [], None
        while found is None:
            try:
                found = read(root, *answers)
            except Question as question:
                answer = true_answer(question, built, meanings)
                if answer is None or answer in answers:
                    pytest.fail(f"seed {seed}, {built.index[0]}: no answer settles: {question}")
                answers.append(answer)
        unasked += not answers
        found = found.set_index(found.path.str.removeprefix(f"{root}/")).sort_index()
        where = f"seed {seed}, {built.index[0]}, {answers}"
        for column in ("is_bonafide", "split", "attack_type"):
            assert found[column].to_dict() == built[column].to_dict(), where
        assert same_groups(found.sensor, built.sensor), where
        assert same_groups(found.subject, built.subject) if built.subject.any() else not has_subjects(found), where
    assert unasked > SEEDS / 3
