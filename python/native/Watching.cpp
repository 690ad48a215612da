// Reads the places that a traced function depends on. Every call of its op
// checks them, which in Python takes as long as the launch.

#include "python/native/Module.h"

using namespace lanewise::python;

/// Calls `visit` on each object that the places hold, until it gives false.
/// `places` has three lists: containers, whose values all count; mappings, each
/// followed by a key; and objects, each followed by an attribute's name. What
/// is missing is shown as Ellipsis, and so is the end of a container.
static bool visitHeld(const nb::tuple &places, auto &&visit) {
  auto visitValues = [&](nb::handle container) {
    if (PyDict_CheckExact(container.ptr())) {
      PyObject *value = nullptr;
      for (Py_ssize_t at = 0;
           PyDict_Next(container.ptr(), &at, nullptr, &value);)
        if (!visit(value))
          return false;
    } else if (nb::len(container) > 0) {
      for (nb::handle value : PyList_Check(container.ptr())
                                  ? nb::borrow(container)
                                  : container.attr("values")())
        if (!visit(value))
          return false;
    }
    return visit(Py_Ellipsis);
  };
  auto visitPairs = [&](const nb::list &pairs, auto read) {
    for (size_t at = 0; at + 1 < pairs.size(); at += 2) {
      nb::object value = nb::steal(read(pairs[at].ptr(), pairs[at + 1].ptr()));
      if (!value.is_valid())
        PyErr_Clear();
      if (!visit(value.is_valid() ? value.ptr() : Py_Ellipsis))
        return false;
    }
    return true;
  };
  for (nb::handle container : nb::cast<nb::list>(places[0]))
    if (!visitValues(container))
      return false;
  return visitPairs(nb::cast<nb::list>(places[1]), PyObject_GetItem) &&
         visitPairs(nb::cast<nb::list>(places[2]), PyObject_GetAttr);
}

static nb::list readPlaces(const nb::tuple &places) {
  nb::list held;
  visitHeld(places, [&](nb::handle value) {
    held.append(value);
    return true;
  });
  return held;
}

static bool stillHold(const nb::tuple &places, const nb::list &held) {
  Py_ssize_t count = 0, size = PyList_Size(held.ptr());
  auto isNext = [&](nb::handle value) {
    if (count == size)
      return false;
    return value.is(PyList_GetItem(held.ptr(), count++));
  };
  return visitHeld(places, isNext) && count == size;
}

void lanewise::python::bindWatching(nb::module_ &module) {
  module.def("read_places", readPlaces,
             nb::sig("def read_places(places: tuple[typing.Any, ...], /) -> "
                     "list[typing.Any]"));
  module.def("still_hold", stillHold,
             nb::sig("def still_hold(places: tuple[typing.Any, ...], held: "
                     "list[typing.Any], /) -> bool"));
}
