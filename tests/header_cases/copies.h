/// @file
/// Text that is taken from another declaration.

namespace lib {

struct Tile {
  /// \brief Reads by row.
  ///
  /// Counts from zero.
  /// \param row Which row.
  /// \return The element.
  float at(int row);
  /// \brief Reads by row, unchanged.
  float at(int row) const;
  /// \brief Reads by name.
  /// \param name Which name.
  float at(const char* name);
  /// \brief Compares tiles.
  bool operator==(const Tile& other) const;

  /// \copydoc at(int)
  float by_row(int row);
  /// \copydoc at(int) const
  float by_row_const(int row) const;
  /// \copydoc at(const char *name)
  float by_name(const char* name);
  /// \copybrief at(int)
  float only_brief(int row);
  /// \brief Its own brief.
  /// \copydetails at(int)
  float only_details(int row);
  /// @copydoc operator==
  bool equals(const Tile& other) const;
};

/// \copydoc Tile::by_name
///
/// And a further sentence.
float chained(const char* name);

}  // namespace lib

/// \copydoc lib::Tile::at(const char*)
float qualified(const char* name);
