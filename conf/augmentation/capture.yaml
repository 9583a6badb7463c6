_target_: fld.images.changes.CaptureChanges
share: 0.35  # of the images get each change, at a strength drawn between its limits
zoom: [0.84, 1.18]
pressure: [-0.6, 1.0]  # 1 makes ridges a pixel thicker
blur: [0.3, 0.9]
gamma: [0.65, 1.45]
gain: [0.35, 1.1]
ink: [0.45, 1.1]
noise: [0.5, 4.0]
jpeg_quality: [60, 95]
wavelet_bits: [0.45, 0.85]  # a pixel
