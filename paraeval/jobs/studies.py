from paraeval.jobs.rating.study import KEY_FILE as KEY_FILE
