/// @file
/// Comments that name their declaration, and comments about groups.

struct Far {
  void at(int row);
  void at(float share);
  int size;
};
enum Mode { kFast };
typedef int Count;
#define LIMIT(x) x

/** \struct Far
 *  \brief Described from afar. */

/** \fn void Far::at(float share)
 *  \brief The overload for a share.
 *  \param share From zero to one. */

/** \var Far::size
 *  How many there are. */

/** \enum Mode
 *  A mode.
 *  \typedef Count
 *  A count.
 *  \def LIMIT(x)
 *  Limits \a x. */

void untouched();

/// \class Near
/// Named although it follows.
class Near {
 public:
  /** @name Loads
   *  What all loads share. */
  ///@{
  /// Loads a row.
  void load();
  ///@}

  /// @name Stores
  //@{
  void store();
  //@}

  /// In no group.
  void other();
};

/// \defgroup tools Tools
/// Things that help.
/// @{

/// A member of the topic.
void tool();

/// @}
