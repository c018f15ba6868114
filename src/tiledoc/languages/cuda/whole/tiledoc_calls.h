// Describes a function to Python, and calls it with arguments that Python has laid out in memory.
// This is included after the author's code, so it avoids the short names that macros often take.
#pragma once
#pragma GCC system_header
#include <cstring>
#include <type_traits>
#include <typeinfo>
#include <utility>

#define TILEDOC_EXPORT extern "C" __attribute__((visibility("default")))

namespace tiledoc_calls {

// loading.py has the same two structures.
struct Value {
  const char* type;  // The mangled name of `void(Type)`, which keeps every qualifier.
  long bytes;        // 0 for void, and for a type that cannot be made by copying bytes.
  int is_enum;
};

struct Function {
  int count;   // The number of parameters.
  int fewest;  // The number of them that have no default.
  const Value* parameters;
  Value result;
  const void* address;  // For a kernel, its stub on the host.
  void (*call)(int count, void** arguments, void* result);
};

template <class Type, class = void>
constexpr long plain_bytes = 0;
template <class Type>
constexpr long plain_bytes<Type, decltype(void(sizeof(Type)))> =
    std::is_trivially_destructible<Type>::value && std::is_copy_constructible<Type>::value &&
            !std::is_polymorphic<Type>::value
        ? sizeof(Type)
        : 0;
template <>
constexpr long plain_bytes<void, void> = 0;

// A function may write through a reference that is not const, so a run passes it an array.
template <class Type>
constexpr bool is_output = std::is_lvalue_reference<Type>::value &&
                           !std::is_const<std::remove_reference_t<Type>>::value;
template <class Type>
using Passed = std::conditional_t<is_output<Type>, std::add_pointer_t<Type>, std::decay_t<Type>>;

template <class Type>
Value describe() {
  using Plain = Passed<Type>;
  if constexpr (std::is_void<Type>::value) {
    return {typeid(void()).name(), 0, 0};
  } else if constexpr (plain_bytes<Plain> > 0) {
    return {typeid(void(Plain)).name(), plain_bytes<Plain>, std::is_enum<Plain>::value};
  } else {
    return {typeid(void(Type&)).name(), 0, 0};
  }
}

template <class Type>
Type take(void* argument) {
  if constexpr (is_output<Type>) return **static_cast<Passed<Type>*>(argument);
  else return static_cast<Type>(*static_cast<Passed<Type>*>(argument));
}

template <class... Types>
struct List {};

// Moves one parameter at a time from the second list to the first, and tries each prefix.
// With no arguments it only fills in `out`; with them, it makes the call that has `count`.
template <class Caller, class... Taken, class... Rest, std::size_t... Index>
void visit(Caller& caller, List<Taken...>, List<Rest...>, std::index_sequence<Index...>,
           Function* out, int count, void** arguments, void* result);

template <class Caller, class... Taken, class Next, class... Rest>
void advance(Caller& caller, List<Taken...>, List<Next, Rest...>, Function* out, int count,
             void** arguments, void* result) {
  if constexpr (plain_bytes<Passed<Next>> > 0) {
    tiledoc_calls::visit(caller, List<Taken..., Next>{}, List<Rest...>{},
                         std::index_sequence_for<Taken..., Next>{}, out, count, arguments, result);
  }
}

template <class Caller, class... Taken, class... Rest, std::size_t... Index>
void visit(Caller& caller, List<Taken...> taken, List<Rest...> rest, std::index_sequence<Index...>,
           Function* out, int count, void** arguments, void* result) {
  if constexpr (std::is_invocable<Caller&, Taken...>::value) {
    using Result = std::decay_t<std::invoke_result_t<Caller&, Taken...>>;
    if (out && out->fewest < 0) {
      out->fewest = sizeof...(Taken);
      out->result = describe<Result>();
    } else if (!out && count == sizeof...(Taken)) {
      if constexpr (plain_bytes<Result> > 0) {
        Result value = caller(take<Taken>(arguments[Index])...);
        std::memcpy(result, static_cast<const void*>(&value), sizeof value);
      } else {
        (void)caller(take<Taken>(arguments[Index])...);
      }
    }
  }
  if constexpr (sizeof...(Rest) > 0) {
    tiledoc_calls::advance(caller, taken, rest, out, count, arguments, result);
  }
}

template <class... Types>
void list_parameters(Function* out) {
  static const Value parameters[] = {describe<Types>()..., {}};
  *out = {sizeof...(Types), -1, parameters, describe<void>(), nullptr, nullptr};
}

template <class... Types>
void kernel(Function* out, void (*stub)(Types...)) {
  list_parameters<Types...>(out);
  out->address = reinterpret_cast<const void*>(stub);
}

// `caller` calls the function by its name, so its default arguments apply.
template <class Result, class... Types, class Caller>
void host(Function* out, Result (*)(Types...), Caller caller) {
  static Caller kept = caller;
  list_parameters<Types...>(out);
  out->call = [](int count, void** arguments, void* result) {
    tiledoc_calls::visit(kept, List<>{}, List<Types...>{}, std::index_sequence<>{}, nullptr, count,
                         arguments, result);
  };
  tiledoc_calls::visit(kept, List<>{}, List<Types...>{}, std::index_sequence<>{}, out, 0, nullptr,
                       nullptr);
}

// A function with C's "..." takes only its named parameters from a run.
template <class Result, class... Types, class Caller>
void host(Function* out, Result (*)(Types..., ...), Caller caller) {
  host(out, static_cast<Result (*)(Types...)>(nullptr), caller);
}

}  // namespace tiledoc_calls
