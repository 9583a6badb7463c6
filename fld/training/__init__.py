"""The LightningModule, with its losses, schedules, callbacks and loggers. It knows no run folder."""
