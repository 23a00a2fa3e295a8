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

# Chosen by suffix, since install_subdir would also ship kernel sources, caches and stray builds.
list_files = '''
import sys
from pathlib import Path
for path in sorted(Path(sys.argv[1], "keenmeans").rglob("*")):
    if path.suffix in {".py", ".pyi", ".typed", ".jinja"}:
        print(path.relative_to(sys.argv[1]).as_posix())
'''
fs = import('fs')
listing = run_command(py, '-c', list_files, meson.project_source_root() / 'src', check: true)
foreach path : listing.stdout().strip().split('\n')
  py.install_sources('src' / path, subdir: fs.parent(path))
endforeach
