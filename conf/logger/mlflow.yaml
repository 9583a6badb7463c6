mlflow:
  _target_: fld.training.loggers.mlflow.MlflowJobLogger
  experiment_name: fld
  tracking_uri: null  # MLFLOW_TRACKING_URI, or else mlflow.db in the working folder
