// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{threads must be 0 or a power of two from 32 to 1024}}
module attributes {simt.schedule = #simt.schedule<threads = 48, columns = 1>} {}

// -----

// expected-error @below {{columns must be a power of two up to 8}}
module attributes {simt.schedule = #simt.schedule<threads = 64, columns = 3>} {}

// -----

// expected-error @below {{spacing must be a power of two up to 64}}
module attributes {simt.schedule = #simt.schedule<threads = 64, columns = 1, spacing = 128>} {}

// -----

// expected-error @below {{a schedule without threads cannot test alignment}}
module attributes {simt.schedule = #simt.schedule<threads = 0, columns = 2, tests_alignment = true>} {}

// -----

// expected-error @below {{simt.schedule must be a #simt.schedule}}
module attributes {simt.schedule = 1} {}

// -----

// expected-error @below {{unknown attribute "simt.plan"}}
module attributes {simt.plan} {}

// -----

// expected-error @below {{columns must divide 2}}
lw.kernel @k(in_place "x" : f32 heads ["q" 32 at 2]) attributes {width = 8,
    simt.schedule = #simt.schedule<threads = 64, columns = 4>} {
  %x = lw.load "x" : f32
  lw.store %x, "x" : f32
}

// -----

// expected-error @below {{tail must be set exactly if columns can be left}}
lw.kernel @k(in_place "x" : f32) attributes {
    simt.schedule = #simt.schedule<threads = 64, columns = 4>} {
  %x = lw.load "x" : f32
  lw.store %x, "x" : f32
}

// -----

// expected-error @below {{heads must be 1 in a kernel without heads}}
lw.kernel @k(in_place "x" : f32) attributes {
    simt.schedule = #simt.schedule<threads = 64, columns = 1, heads = 2>} {
  %x = lw.load "x" : f32
  lw.store %x, "x" : f32
}

// -----

// expected-error @below {{vectors and spacing must be 1 in a kernel with heads}}
lw.kernel @k(in_place "x" : f32 heads ["q" 32 at 2]) attributes {width = 8,
    simt.schedule = #simt.schedule<threads = 64, columns = 1, vectors = 2>} {
  %x = lw.load "x" : f32
  lw.store %x, "x" : f32
}

// -----

// expected-error @below {{team must be set for this kernel}}
lw.kernel @k(in_place "x" : f32) attributes {aligned,
    simt.schedule = #simt.schedule<threads = 64, columns = 4>} {
  %x = lw.load "x" : f32
  %sum = lw.reduce add %x over row
  lw.store %sum, "x" : f32
}
