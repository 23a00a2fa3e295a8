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
if host_machine.cpu_family() == 'x86_64'
  no_avx_vnni = cc.get_supported_arguments('-mno-avxvnni')
  baseline = ['-march=x86-64', '-mno-avx', '-mno-bmi', '-mno-bmi2']
  wider = {
    'avx2': ['-march=x86-64-v3', '-mno-avx512f'] + no_avx_vnni,
    'avx_vnni': ['-march=x86-64-v3', '-mno-avx512f', '-mavxvnni'],
    'avx512': ['-march=x86-64-v4', '-mavx512vnni'] + no_avx_vnni,
  }
elif host_machine.cpu_family() == 'aarch64'
  baseline = ['-march=armv8-a']
  wider = {'dotprod': ['-march=armv8.2-a+dotprod']}
else
  error('keenmeans needs x86-64 or aarch64')
endif

# A set is left out if the compiler or its assembler is too old for it. Without -O2, mingw's gcc
# crashes on the vectors that it puts on the stack.
here = include_directories('.')
probe = '''
#include "simd.h"
_Static_assert(HAS_BYTE_DOT, "");
void probe(vi *a) { a[0] = dot_bytes(a[0], a[1], a[2]); }
'''
instruction_sets = {'baseline': baseline}
foreach name, flags : wider
  if cc.compiles(probe, args: flags + '-O2', include_directories: here, name: name)
    instruction_sets += {name: flags}
  endif
endforeach
built = '-DBUILT_SETS="@0@"'.format(' '.join(instruction_sets.keys()))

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
    c_args: c_args + baseline + built,
    cython_args: cython_args,
    dependencies: openmp,
    install: true,
    subdir: 'keenmeans/_kernels',
  )
endforeach
