#!/usr/bin/env bash
# How format_1.tar.xz was made, with commit 9b4caaf installed. All prints are synthetic.
# The runs name their files by absolute path, which the test replaces when it unpacks them.
set -euo pipefail
archive="$(cd "$(dirname "$0")" && pwd)/format_1.tar.xz"
mkdir /tmp/format_1 && cd /tmp/format_1
python -m fld.synthesize prints --subjects 4 2 --size 96 96
job=(data=folder data.root=prints data.sensor=Alpha logger=csv hardware.threads=1)
small=(pretrained=false image_size=64)
patch=(model=native_patch model.stages=2 model.tile=48 pretrained=false)
python -m fld.train "${job[@]}" "${small[@]}" model=effb0_se model.name=test_efficientnet epochs=20 lr=0.01 out=effb0_se
python -m fld.train "${job[@]}" "${small[@]}" model=resnet34_dual model.name=test_resnet epochs=8 lr=0.003 out=dual
python -m fld.train "${job[@]}" "${patch[@]}" out=native_patch
python -m fld.probe "${job[@]}" init=dual out=probe
python -m fld.calibrate "${job[@]}" data.sensor=Beta run=native_patch out=calibration
python -m fld.export native_patch --output model.onnx
python -m fld.train "${job[@]}" "${patch[@]}" epochs=30 out=interrupted &
until compgen -G 'interrupted/*/history.csv'; do sleep 0.05; done
kill -9 $!
wait || true
tar --owner=0 --group=0 -cJf "$archive" .
