# What ordinary capture and storage do to a print. texture's distances are fitted on it, so wider limits blunt them.
_target_: fld.images.changes.CaptureChanges
share: 0.3  # of the images get each change, at a strength drawn between its limits
zoom: [0.8, 1.18]
pressure: [-0.6, 1.0]  # 1 makes ridges a pixel thicker
blur: [0.3, 0.9]
gamma: [0.72, 1.35]
gain: [1.0, 1.0]
ink: [1.0, 1.0]
noise: [0.5, 4.0]
jpeg_quality: [60, 95]
wavelet_bits: [0.45, 0.85]  # a pixel
