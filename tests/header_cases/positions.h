/// @file
/// Every place where a comment may stand.

int after_slashes;  ///< Behind, with slashes.
int after_bang;     //!< Behind, with a bang.
int after_javadoc;  /**< Behind, in Javadoc. */
int after_qt;       /*!< Behind, in Qt style,
                         on two lines. */
int below;
///< On the next line.

int first,  ///< The first of two.
    second; ///< The second of two.

int before_semicolon /**< Before the semicolon. */;

void declared();  ///< Behind a function.

/// Above.
int both;  ///< And behind.

/// Takes documented parameters.
void parameters(int rows,    ///< Height.
                int columns, /**< [in] Width. */
                /// Above the last.
                int pitch);

/// Has a body.
inline void body() {
  /// Says more inside.
  int local = 0;
}

template <class T>
/// Below the template prefix.
void prefixed(T value);

/// A shape.
struct Shape {
  int rows;  ///< Rows in the tile,
             ///  counted from one.
  int cols;  ///< Columns,
             ///< marked twice.

  /// Above an access label.
 protected:
  int guarded;

 public:
  /// A friend.
  friend void swap(Shape& a, Shape& b);

  /// Declared here.
  void split();
};

/// Defined here.
inline void Shape::split() {}

/// An order.
enum Order {
  /// Above a value.
  kRow,
  kColumn,  ///< Behind the comma.
  kTiled    ///< Behind the last.
};

/// Above a macro.
#define ABOVE 1
#define BEHIND 2  ///< Behind a macro.

/// Above a condition.
#if 1
void conditional();
#endif

#if 0
/// Never compiled.
void disabled();
#endif
void after_disabled();

typedef int Index;  ///< Behind a typedef.
using Offset = long;  ///< Behind an alias.

struct Base {
  /// Inherited by overriders.
  virtual void run(int times);
};
struct Derived : Base {
  void run(int times) override;
};
