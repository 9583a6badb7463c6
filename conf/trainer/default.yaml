# Arguments of Lightning's Trainer. Add others with +trainer.NAME=VALUE.
accelerator: auto
devices: 1
strategy: auto
precision: auto  # mixed where that is faster; final scores are always float32
deterministic: false
enable_progress_bar: true
log_every_n_steps: 10
num_sanity_val_steps: 0
enable_model_summary: false
gradient_clip_val: null
limit_train_batches: null
limit_val_batches: null
