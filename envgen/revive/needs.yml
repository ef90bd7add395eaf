# Modules and bounds that a package needs although its metadata does not say so. `module_table.py` has the fields.
# Names are regular expressions, and cover what lies below them. Each module is then found like an imported one.

needs:
- package: keras<3
  modules: [tensorflow]
  unless-central: [theano]
  reason: Keras needs a backend
  source: keras/backend/__init__.py, whose default is TensorFlow
- package: keras<2.4
  modules: [theano]
  if-central: [theano]
  unless-central: [tensorflow]
  variables: {KERAS_BACKEND: theano}
  reason: the code uses Keras with Theano alone
  source: keras/backend/__init__.py, which reads KERAS_BACKEND
- package: keras<2.3
  bounds: [tensorflow<2]
  reason: Keras before 2.3 cannot build a model on TensorFlow 2
  source: Keras 2.3.0 release notes, which call it the first to support TensorFlow 2
- package: keras==2.3.*
  bounds: [tensorflow<2.3]
  reason: Keras 2.3 cannot build a model on TensorFlow 2.3
  source: keras/backend/tensorflow_backend.py, which uses the private `_TensorLike`
- package: librosa<0.8
  bounds: [numba<0.50]
  reason: this librosa imports numba.decorators, which numba 0.50 removed
  source: librosa/util/decorators.py
- package: keras>=2.4,<3
  modules: [tensorflow]
  reason: Keras needs TensorFlow
  source: Keras 2.4.0 release notes, which end the other backends
- package: keras>=3
  modules: [tensorflow]
  unless-central: [jax, torch]
  reason: Keras needs a backend
  source: keras/src/backend/config.py, whose default is TensorFlow
- package: keras<3
  modules: [h5py]
  reason: Keras saves and loads weights with h5py
  source: the `h5py` extra of Keras before 2.1.6
- uses: ['(tensorflow\.)?(python\.)?keras\.(.*\.)?(plot_model|model_to_dot)', 'keras\.utils\.visualize_util']
  modules: [pydot]
  reason: Keras draws models with pydot
  source: keras/utils/vis_utils.py
- uses: ['(tensorflow\.)?(python\.)?keras\.(.*\.)?(load_img|save_img|array_to_img|ImageDataGenerator)']
  modules: [PIL, scipy]
  reason: Keras reads and transforms images with Pillow and SciPy
  source: the `image` extra of keras-preprocessing
- uses: [tensorflow_addons, tensorflow_hub, tensorflow_probability, tflearn, tensorlayer, tensorpack, tf_slim, sonnet]
  unless-central: [jax, torch]
  modules: [tensorflow]
  reason: TensorFlow's add-ons leave the choice of its build to the user
  source: their setup.py, which has TensorFlow in an extra or not at all
- uses: [lasagne]
  modules: [theano]
  reason: Lasagne needs Theano
  source: Lasagne's setup.py, which leaves Theano to requirements.txt
- uses: ['torch\.utils\.tensorboard']
  modules: [tensorboard]
  reason: torch.utils.tensorboard needs TensorBoard
  source: torch/utils/tensorboard/__init__.py
- package: torch<1.5
  uses: ['torch\.utils\.tensorboard']
  modules: [past, PIL]
  reason: early torch.utils.tensorboard needs `future` and Pillow
  source: caffe2/python/workspace.py, which it imports, and torch/utils/tensorboard/summary.py
- package: torch<2
  uses: ['torch\.utils\.tensorboard']
  modules: [six]
  reason: torch.utils.tensorboard imports six
  source: torch/utils/tensorboard/summary.py
- uses: [torch, tensorflow]
  modules: [numpy]
  reason: the framework exchanges arrays through NumPy
  source: the metadata of torch 1.9 and later, and of some before 1.5, lacks it
- package: torchvision<0.5
  uses: ['torchvision\.datasets']
  modules: [tqdm]
  reason: torchvision shows downloads with tqdm
  source: torchvision/datasets/utils.py of 0.2.2
- package: jax
  modules: [jaxlib]
  reason: JAX needs jaxlib
  source: jax's setup.py, which has it only in extras before 0.4.30
- uses: [haiku]
  modules: [jax]
  reason: Haiku needs JAX
  source: the `jax` extra of dm-haiku
- uses: ['scipy\.(misc|ndimage)\.(imread|imsave|imresize|imrotate|imshow|imfilter|toimage|fromimage|bytescale)']
  modules: [PIL]
  reason: SciPy has its image functions only with Pillow
  source: scipy/misc/__init__.py before 1.3
- uses: ['(matplotlib\.(pyplot|image|pylab)|pylab)\.(imread|imsave)']
  modules: [PIL]
  reason: Matplotlib reads and writes most images with Pillow
  source: matplotlib/image.py; it is a requirement from 3.3
- package: pandas<1.2
  uses: ['pandas\.(read_excel|ExcelFile)']
  modules: [xlrd]
  reason: pandas reads Excel files with xlrd
  source: pandas' optional dependencies
- package: pandas>=1.2
  uses: ['pandas\.(read_excel|ExcelFile)']
  modules: [openpyxl]
  reason: pandas reads Excel files with openpyxl
  source: pandas 1.2.0 release notes
- uses: ['pandas\.ExcelWriter']
  modules: [openpyxl]
  reason: pandas writes Excel files with openpyxl
  source: pandas' optional dependencies
- uses: ['pandas\.(read_hdf|HDFStore)']
  modules: [tables]
  reason: pandas reads HDF5 files with PyTables
  source: pandas' optional dependencies
- uses: ['pandas\.read_(parquet|feather|orc)']
  modules: [pyarrow]
  reason: pandas reads that format with PyArrow
  source: pandas' optional dependencies
- uses: ['pandas\.read_(html|xml)']
  modules: [lxml]
  reason: pandas reads HTML and XML with lxml
  source: pandas' optional dependencies
- uses: ['tensorboardX']
  modules: [six]
  package: tensorboardx<2.6
  reason: tensorboardX imports six
  source: tensorboardX/event_file_writer.py; releases 2.2 to 2.5 do not all declare it
- package: tensorboardx<2.5.1
  bounds: [protobuf<3.21]
  reason: this tensorboardX has generated code that protobuf 4 refuses
  source: tensorboardX/proto; its metadata bounds protobuf from 2.5.1
- uses: ['networkx\.(drawing\.)?(nx_pylab|draw\w*)', 'librosa\.display', 'sklearn\.tree\.plot_tree']
  modules: [matplotlib]
  reason: the plotting functions that the code uses need Matplotlib
  source: the optional dependencies of NetworkX, librosa and scikit-learn
- uses: ['networkx\.(\w+\.)*(adjacency_matrix|adj_matrix|\w*laplacian_matrix|(to|from)_scipy_sparse_\w+)']
  modules: [scipy]
  reason: NetworkX makes sparse matrices with SciPy
  source: NetworkX's optional dependencies
- uses: [sklearn]
  package: scikit-learn<0.20
  modules: [numpy, scipy]
  reason: scikit-learn needs NumPy and SciPy
  source: its setup.py, which has them only in the `alldeps` extra before 0.20
- uses: ['xgboost\.(sklearn|XGB\w+)']
  modules: [sklearn]
  reason: XGBoost's estimators need scikit-learn
  source: xgboost/sklearn.py
- uses: ['transformers\.(T5|Albert|XLNet|XLMRoberta|Camembert|Marian|Pegasus|MBart|Llama)Tokenizer']
  modules: [sentencepiece]
  reason: that tokenizer needs SentencePiece
  source: the `sentencepiece` extra of transformers 4
- uses: ['transformers\.(Trainer|pipeline|AutoModel\w*|(?!TF|Flax)\w+(Model|For[A-Z]\w+))']
  unless-central: [tensorflow, jax]
  modules: [torch]
  reason: the models of transformers need PyTorch
  source: the `torch` extra of transformers
- uses: ['tqdm\.(notebook|tqdm_notebook|tnrange)']
  modules: [ipywidgets]
  reason: tqdm draws in a notebook with ipywidgets
  source: the `notebook` extra of tqdm
