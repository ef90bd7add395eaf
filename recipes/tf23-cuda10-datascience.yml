description: tf23-cuda10 with matplotlib, scikit-learn, scikit-image and pandas
extends: tf23-cuda10
conda:
  - matplotlib
  - scikit-learn
  - scikit-image
  - pandas
