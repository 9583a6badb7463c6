import getpass
import json
import shutil
import socket
from pathlib import Path

import mlflow
import timm
import torch

from tests.helpers import TINY, run_fld, runs_in
from tests.loggers.own_loggers import NOTEBOOK, notes
from tests.wandb_files import read_run


def plant_names(prints, root):
    shutil.copytree(prints, root / "PLANTEDSENSOR")
    for file in list(root.rglob("*.png")):
        file.rename(file.with_name(f"PLANTEDSUBJECT{file.name}"))
    for folder in list(root.rglob("Latex")):
        folder.rename(folder.with_name("PLANTEDMATERIAL"))
    (root / "PLANTEDSENSOR/Testing/Live/PLANTEDSUBJECT8_9.png").touch()
    shutil.copytree(root / "PLANTEDSENSOR/Testing/Live", root / "PLANTEDSENSOR/Testing/PLANTEDEXTRA")
    torch.save(timm.create_model("test_resnet").state_dict(), root / "PLANTEDWEIGHTS.pt")


def test_nothing_private_reaches_any_logger(server, database, own_prints, tmp_path, monkeypatch):
    root = tmp_path / "PLANTEDROOT"
    plant_names(own_prints, root)
    monkeypatch.chdir(root)
    monkeypatch.setattr(socket, "gethostname", lambda: "PLANTEDHOST")
    monkeypatch.setattr(getpass, "getuser", lambda: "PLANTEDUSER")
    job = [
        *TINY,
        "epochs=1",
        "data=folder",
        f"data.root={root}",
        "data.sensor=PLANTEDSENSOR",
        "skip_unreadable=true",
        "split=cross_material",
        "pretrained=PLANTEDWEIGHTS.pt",
        "+callbacks.extra._target_=tests.loggers.own_loggers.Extra",
        "+callbacks.extra.dirpath=PLANTEDFOLDER",
        "+callbacks.extra.people=[PLANTEDPERSON,{name:PLANTEDPERSON}]",
        "+callbacks.extra.weights.PLANTEDMATERIAL=2",
        "+data.sensors.PLANTEDSENSOR.dpi=500",
        "data.folders.skip=[PLANTEDEXTRA]",
        "logger=[wandb,mlflow]",
        f"logger.mlflow.tracking_uri='{database}'",
        "logger.mlflow.experiment_name=privacy",
        *NOTEBOOK,
        f"out={root}/PLANTEDOUT",
    ]
    online = run_fld("train", "-m", *job, "split.material=PLANTEDMATERIAL,gelatin")
    assert online.status == 0 and "PLANTEDSUBJECT" in online.err, online.err
    assert run_fld("dashboard", root / "PLANTEDOUT").status == 0
    server.behaviour = "refusing"
    assert run_fld("train", *job, "split.material=gelatin", "seed=1", "wandb.log_model=true").status == 0

    runs, client = runs_in(root / "PLANTEDOUT"), mlflow.MlflowClient(database)
    in_mlflow = client.search_runs([client.get_experiment_by_name("privacy").experiment_id])
    offline = [file for file in runs[2].path.glob("wandb/offline-run-*/**/*") if file.is_file()]
    assert (len(server.runs), len(server.views), len(in_mlflow)) == (2, 1, 3)
    sent = [
        *server.received,
        *(file.read_bytes() for file in offline),
        *(Path(file).read_bytes() for file in read_run(runs[2].path)["artifacts"]),
        *(repr([run.data, run.info.run_name, run.info.user_id]).encode() for run in in_mlflow),
        *(json.dumps(notes(run)).encode() for run in runs),
    ]
    assert all(notes(run) for run in runs) and b"split.material=gelatin" in b"".join(server.received)
    leaks = [text[max(at - 60, 0) : at + 60] for text in sent if (at := text.lower().find(b"planted")) >= 0]
    assert leaks == []
    assert not any(b"\x89PNG" in text for text in sent)
