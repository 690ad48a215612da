// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

%x = sfpu.lane
%p = sfpu.test zero %x
// expected-error @below {{takes at most 2 conditions}}
%y = sfpu.select %x if %p, %p, %p else %x

// -----

%x = sfpu.lane
// expected-error @below {{needs a condition}}
%y = sfpu.select %x if else %x

// -----

%x = sfpu.lane
%p = builtin.unrealized_conversion_cast to vector<32xi1>
// expected-error @below {{takes conditions from sfpu.test only}}
sfpu.store %x, "y" bf16 at 0 if %p

// -----

%x = sfpu.lane
// expected-error @below {{needs a table of three or six words}}
%y = sfpu.lut %x, [1, 2]

// -----

%x = sfpu.lane
// expected-error @below {{from -31 to 31}}
%y = sfpu.shift %x, 32
