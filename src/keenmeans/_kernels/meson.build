# One source, one module per instruction set. Results must not depend on the build, so never
# -ffast-math, and no fused multiply-add unless the source asks for it.
c_args = ['-ffp-contract=off', '-fno-math-errno', '-fno-strict-aliasing', '-Wno-psabi']
if get_option('optimization') == '3'
  # Repeated to outrank a packager's CFLAGS: -O2 leaves the accumulators in memory.
  c_args += '-O3'
endif
if cc.get_id() == 'gcc'
  c_args += '--param=max-completely-peeled-insns=2000'
endif

checks = get_option('bounds_checks') ? 'True' : 'False'
cython_args = [
  '-3',
  '-X', 'boundscheck=@0@,initializedcheck=@0@'.format(checks),
  '-X', 'wraparound=False,cdivision=True,cpow=True,auto_pickle=False',
]

# These follow a user's CFLAGS, so each module keeps to its name. -march alone would not undo -mavx2.
instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets = {
    'baseline': ['-march=x86-64', '-mno-avx', '-mno-bmi', '-mno-bmi2'],
    'avx2': ['-march=x86-64-v3', '-mno-avx512f'],
    'avx512': ['-march=x86-64-v4', '-mavx512vnni'],
  }
endif

foreach name, flags : instruction_sets
  py.extension_module(
    'kernels_' + name,
    'kernels.pyx',
    c_args: c_args + flags,
    cython_args: cython_args + ['--module-name', 'keenmeans._kernels.kernels_' + name],
    dependencies: openmp,
    install: true,
    subdir: 'keenmeans/_kernels',
  )
endforeach

foreach name : ['runtime', 'intervals']
  py.extension_module(
    name,
    name + '.pyx',
    c_args: c_args + instruction_sets['baseline'],
    cython_args: cython_args,
    dependencies: openmp,
    install: true,
    subdir: 'keenmeans/_kernels',
  )
endforeach
