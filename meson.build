project(
  'keenmeans',
  'c',
  'cython',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')
if cc.get_argument_syntax() != 'gcc'
  error('The kernels need gcc or clang. On Windows, put the gcc of MSYS2 UCRT64 first on PATH.')
endif
openmp = dependency('openmp', language: 'c', required: get_option('openmp'))

add_project_arguments('-Xfreethreading_compatible=True', language: 'cython')

if host_machine.system() == 'windows' and cc.get_id() == 'gcc'
  # gcc keeps AVX vectors on a stack that it aligns to 16 bytes only (gcc bug 54412).
  add_project_arguments('-Wa,-muse-unaligned-vector-move', language: 'c')
  # Python looks for a module's DLLs beside it, never on PATH, where the compiler's are.
  add_project_link_arguments('-static', language: 'c')
  if openmp.found()
    # One runtime for all modules, under a name that threadpoolctl knows.
    libgomp = shared_library(
      'gomp-keenmeans',
      link_args: ['-Wl,--export-all-symbols,--whole-archive,-l:libgomp.a,--no-whole-archive'],
      dependencies: openmp,
      install: true,
      install_dir: py.get_install_dir() / 'keenmeans/_kernels',
    )
    openmp = declare_dependency(compile_args: '-fopenmp', link_with: libgomp)
  endif
endif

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
