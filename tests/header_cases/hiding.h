/// @file
/// What stays out of the documentation.

/// \cond
/// Secret.
void secret();
/// \cond INNER
void more_secret();
/// \endcond
void still_secret();
/// \endcond

/// Shown.
void shown();

/// \cond !NEVER
/// Shown, since the label is not enabled.
void negated();
/// \endcond

struct Half {
  /** @cond */
  int inside;
  /** @endcond */
  /// Outside.
  int outside;
};

/// Public words.
/// \internal
/// Private words.
void partly();

/// Before.
/// \internal Between.
/// \endinternal
/// After.
void resumed();

/// Always.
/// \if LABEL
/// Labelled.
/// \elseif (OTHER || !THIRD)
/// Chosen.
/// \else
/// Otherwise.
/// \endif
/// \ifnot LABEL
/// Unlabelled.
/// \endif
void sections();
