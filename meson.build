project(
  'keenmeans',
  'c',
  'cython',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')
openmp = dependency('openmp', language: 'c', required: get_option('openmp'))

subdir('src/keenmeans/_kernels')

install_subdir('src/keenmeans', install_dir: py.get_install_dir(), install_tag: 'python-runtime')
