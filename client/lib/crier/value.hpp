/*
 * value.hpp - values and messages for C++. Include <crier/crier.hpp>, not this.
 *
 * Like std::string_view, a value and a message borrow what they show.
 */
#ifndef CRIER_VALUE_HPP
#define CRIER_VALUE_HPP

#include <crier/crier.h>

#include <chrono>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

/* The name `crier` is taken: it is the type of a client in C. */
namespace crierpp
{

using seconds = std::chrono::duration<double>;

/* A value is one arg, or an element of one. Write {"ann", 12, 0.5} where args are wanted. */
class value : public crier_value
{
  public:
    value() : crier_value()
    {
    }
    value(crier_value raw) : crier_value(raw)
    {
    }
    value(std::string_view text)
        : crier_value(crier_string_sized(text.empty() ? "" : text.data(), text.size()))
    {
    }
    template <class T, class = decltype(crier_detail::of(std::declval<const T &>()))>
    value(const T &item) : crier_value(crier_detail::of(item))
    {
    }

    /* Returns nothing if the value has another type, or does not fit in a T. */
    template <class T> std::optional<T> get() const
    {
        if constexpr (std::is_same_v<T, value>) {
            return *this;
        } else if constexpr (std::is_same_v<T, bool>) {
            if (type == CRIER_TYPE_BOOL)
                return as.boolean;
        } else if constexpr (std::is_integral_v<T>) {
            if (fits<T>())
                return static_cast<T>(as.integer);
        } else if constexpr (std::is_floating_point_v<T>) {
            if (double number = 0; crier_value_double(&number, this) == 0)
                return static_cast<T>(number);
        } else {
            static_assert(std::is_same_v<T, std::string_view> || std::is_same_v<T, std::string>,
                          "an arg is read as a bool, a number, a string or a crierpp::value");
            if (type == CRIER_TYPE_STRING)
                return T(static_cast<const char *>(as.data), size);
        }
        return std::nullopt;
    }

    /* These read an array or a map. Where there is no such element, they return nil. */
    size_t count() const
    {
        return crier_value_count(this);
    }
    value at(size_t index) const
    {
        value element;
        crier_value_at(&element, this, index);
        return element;
    }
    value find(const char *key) const
    {
        value element;
        crier_value_find(&element, this, key);
        return element;
    }

  private:
    /* The parentheses keep the min and max macros of <windows.h> away. */
    template <class T> bool fits() const
    {
        if (type == CRIER_TYPE_INT && as.integer < 0)
            return as.integer >= static_cast<int64_t>((std::numeric_limits<T>::min)());
        return (type == CRIER_TYPE_INT || type == CRIER_TYPE_UINT) &&
               as.unsigned_integer <= static_cast<uint64_t>((std::numeric_limits<T>::max)());
    }
};

static_assert(sizeof(value) == sizeof(crier_value), "C reads an array of values as its own");

/* This is a parameter's type. It borrows a braced list, or a container such as a std::vector. */
class args
{
  public:
    args() = default;
    args(std::initializer_list<value> list) : args(list.begin(), list.end())
    {
    }
    template <class Container,
              class = std::enable_if_t<std::is_same_v<
                  decltype(std::declval<const Container &>().data()), const value *>>>
    args(const Container &values) : args(values.data(), values.data() + values.size())
    {
    }

    const crier_value *data = nullptr;
    size_t count = 0;

  private:
    args(const value *begin, const value *end)
        : data(begin), count(static_cast<size_t>(end - begin))
    {
    }
};

/* Use these inside the call that sends them, because a braced list ends with its statement. */
inline value array(args elements)
{
    return crier_array(elements.data, elements.count);
}
inline value map(args keys_and_values)
{
    return crier_map(keys_and_values.data, keys_and_values.count);
}

/* A message that a lambda is given lasts until it returns. One that is false has nothing in it. */
class message
{
  public:
    explicit message(const crier_message *raw = nullptr) : raw_(raw)
    {
    }
    explicit operator bool() const
    {
        return raw_ != nullptr;
    }
    const crier_message *raw() const
    {
        return raw_;
    }

    std::string_view topic() const
    {
        return raw_ != nullptr ? crier_message_topic(raw_) : "";
    }
    std::string_view sender() const
    {
        return raw_ != nullptr ? crier_message_sender(raw_) : "";
    }
    uint64_t version() const
    {
        return raw_ != nullptr ? crier_message_version(raw_) : 0;
    }
    size_t count() const
    {
        return raw_ != nullptr ? crier_arg_count(raw_) : 0;
    }

    /* Returns nothing if there is no such arg, or if value::get() does. */
    template <class T> std::optional<T> get(size_t index) const
    {
        value arg;
        return crier_arg(&arg, raw_, index) == 0 ? arg.get<T>() : std::nullopt;
    }

  private:
    const crier_message *raw_;
};

/* This is a copy that outlives the lambda. Its own copies share it. It is false if memory is short.
 */
class saved_message : public message
{
  public:
    saved_message() = default;
    explicit saved_message(const message &original)
        : message(original ? crier_message_copy(original.raw()) : nullptr),
          copy_(const_cast<crier_message *>(raw()), crier_message_free)
    {
    }

    /* Declaring these rules out a move, which would leave a message that points to nothing. */
    saved_message(const saved_message &) = default;
    saved_message &operator=(const saved_message &) = default;

  private:
    std::shared_ptr<crier_message> copy_;
};

/* The answer to a request. After a failure it is false, and `failure_text` says why. */
struct reply : message {
    int code; /* This is 0 or more for success, and otherwise a CRIER_E code. */
    std::string_view failure_text;
};

} // namespace crierpp

#endif
